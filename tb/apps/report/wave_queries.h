// Answers questions about a waveform as text, for those who have no display. Everything throws InputError.
#pragma once

#include <cstdio>
#include <string>

#include "tb/env/waves/wave_file.h"

namespace cbar {

struct WaveQuery {
  std::string engine;  // The scope to look in; empty for the first.
  Cycle from = 0;
  Cycle to = kNever;
};

// Every barrier and warp in the cycle `query.to`, or at the end.
void print_wave_state(WaveFile& file, const WaveQuery& query, std::FILE* out);

// A row for each change of a signal or of a scope's signals. A warp has its source lines beside it.
void print_wave_history(WaveFile& file, const std::string& name, const WaveQuery& query, std::FILE* out);

// The first cycle in which two runs differ, and in what. False if there is none.
bool print_wave_difference(WaveFile& left, WaveFile& right, const WaveQuery& query, std::FILE* out);

}  // namespace cbar
