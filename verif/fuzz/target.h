// What the fuzz targets share. Each is a program of its own, and writes files in the current folder only.
#pragma once

#include <stdexcept>
#include <string>

#include "tb/env/files/input_error.h"

namespace cbar {

// A target defines this. It may refuse its input with an InputError; any other way of failing is a bug.
void fuzz(const std::string& input);

// Gives the path.
std::string as_file(const std::string& bytes, const std::string& path = "input");

template <class Refusal = InputError, class Read>
void try_to(Read read) {
  try {
    read();
  } catch (const Refusal&) {
    return;
  }
}

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

}  // namespace cbar
