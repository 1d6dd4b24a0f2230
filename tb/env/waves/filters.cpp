#include "tb/env/waves/filters.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tb/env/files/files.h"

namespace cbar {

std::string filter_for(const Vocabulary& vocabulary, const std::string& waveform) {
  namespace fs = std::filesystem;
  std::string text = "XXX -\n";  // GTKWave spells z so in decimal.
  for (std::size_t number = 0; number < vocabulary.words.size(); ++number) {
    text += std::to_string(number) + ' ' + vocabulary.words[number] + '\n';
  }

  const std::string name = vocabulary.name + ".txt";
  std::error_code ignored;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  const fs::path shipped = fs::canonical(prefix / "share/cbar/waves" / name, ignored);
  std::ostringstream found;
  found << std::ifstream(shipped).rdbuf();
  if (found.str() == text) return shipped;

  fs::create_directory(beside(waveform, "cbar-filters"), ignored);
  write_file(beside(waveform, "cbar-filters/" + name), text);
  return "./cbar-filters/" + name;
}

}  // namespace cbar
