// Reads a VCD back for the tests, and fails on anything that a viewer would trip over.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "sc_models/ports/ids.h"

namespace cbar {

class VcdFile {
 public:
  explicit VcdFile(const std::string& text) {
    std::istringstream in(text);
    read_declarations(in);
    read_changes(in);
  }

  Cycle first_cycle() const { return times_.front() / kUnits; }
  Cycle last_cycle() const { return times_.back() / kUnits - 1; }
  bool has(const std::string& path) const { return codes_.contains(path); }

  // The paths within a scope, without the scope's own.
  std::vector<std::string> names_in(const std::string& scope) const {
    std::vector<std::string> names;
    for (const auto& [path, code] : codes_) {
      if (path.starts_with(scope + '.')) names.push_back(path.substr(scope.size() + 1));
    }
    return names;
  }

  // A text as it is written, or a number in decimal.
  std::string at(const std::string& path, Cycle cycle) const {
    return std::prev(changes_.at(codes_.at(path)).upper_bound(cycle))->second;
  }

  const std::map<Cycle, std::string>& history(const std::string& path) const { return changes_.at(codes_.at(path)); }

  // Its values in order, with spaces between them.
  std::string story(const std::string& path) const {
    std::string values;
    for (const auto& [cycle, value] : history(path)) values += (values.empty() ? "" : " ") + value;
    return values;
  }

 private:
  static constexpr unsigned kUnits = 10;  // In a cycle.

  void read_declarations(std::istream& in) {
    std::vector<std::string> scopes{""};
    for (std::string word, code; in >> word && word != "$enddefinitions";) {
      if (word == "$scope" && in >> word >> word) scopes.push_back(scopes.back() + word + '.');
      if (word == "$upscope") scopes.pop_back();
      if (word == "$var" && in >> word >> word >> code >> word) {
        EXPECT_TRUE(codes_.emplace(scopes.back() + word, code).second) << word << " is declared twice";
        changes_[code];
      }
    }
    EXPECT_EQ(scopes.size(), 1);
  }

  void read_changes(std::istream& in) {
    for (std::string word; in >> word;) {
      const char kind = word.front();
      std::string rest = word.substr(1);
      if (kind == '#') {
        EXPECT_TRUE(times_.empty() || std::stoull(rest) > times_.back()) << "time stands still at " << rest;
        times_.push_back(std::stoull(rest));
      } else if (kind == 'b' || kind == 's') {
        if (kind == 'b' && rest.size() <= 64) rest = std::to_string(std::stoull(rest, nullptr, 2));
        in >> word;
        changes_.at(word)[times_.back() / kUnits] = rest;
      } else if (kind != '$') {
        changes_.at(rest)[times_.back() / kUnits] = std::string(1, kind);
      }
    }
  }

  std::map<std::string, std::string> codes_;
  std::map<std::string, std::map<Cycle, std::string>> changes_;
  std::vector<std::uint64_t> times_;
};

}  // namespace cbar
