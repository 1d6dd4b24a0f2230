// What a killed run leaves of its waveform. An input is the index, "CHANGES", the last cycle, and the changes.
#include <filesystem>

#include "tb/env/waves/wave_export.h"
#include "verif/fuzz/target.h"

namespace cbar {
namespace {

void write_spool(const std::string& path, const std::string& entries, Cycle cycle = 0) {
  const SpoolHead head{SpoolHead::kFormat, entries.size(), entries.size(), cycle};
  as_file(std::string(reinterpret_cast<const char*>(&head), sizeof head) + entries, path);
}

}  // namespace

void fuzz(const std::string& input) {
  constexpr std::string_view kDivider = "CHANGES";
  const std::size_t divider = input.find(kDivider);
  if (divider == std::string::npos) return;
  std::filesystem::create_directory("journal");
  const Journal journal = Journal::open("journal").value();
  write_spool(journal.index(), input.substr(0, divider));
  Cycle last = 0;
  const std::size_t used = input.copy(reinterpret_cast<char*>(&last), sizeof last, divider + kDivider.size());
  write_spool(journal.changes(0), input.substr(divider + kDivider.size() + used), last);
  const std::string waveform = input.size() % 2 == 0 ? "recovered.vcd" : "recovered.fst";
  for (const std::string& path : {waveform, save_file_path(waveform)}) std::remove(path.c_str());
  export_waves(journal, waveform, true);
}

}  // namespace cbar
