#include "tb/env/waves/journal.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>

#include "tb/env/files/files.h"

namespace cbar {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEnding = ".partial";
constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

// The number in "STEM.7", and zero for STEM itself.
std::optional<std::uint64_t> number_after(std::string_view stem, const std::string& name) {
  if (name == stem) return 0;
  if (!name.starts_with(stem) || name[stem.size()] != '.' || name.size() == stem.size() + 1) return std::nullopt;
  if (name.find_first_not_of("0123456789", stem.size() + 1) != std::string::npos) return std::nullopt;
  return std::strtoull(&name[stem.size() + 1], nullptr, 10);
}

// `stem` and its numbered siblings, as far as they exist.
std::map<std::uint64_t, std::string> numbered_paths(const fs::path& stem) {
  std::map<std::uint64_t, std::string> paths;
  std::error_code unreadable;
  for (const fs::path& path : fs::directory_iterator(stem.has_parent_path() ? stem.parent_path() : ".", unreadable)) {
    const auto number = number_after(stem.filename().string(), path.filename());
    if (number) paths[*number] = stem.parent_path() / path.filename();
  }
  return paths;
}

}  // namespace

void JournalRecord::write(SpoolWriter& spool) const {
  spool.put({kind, numbers.size() << 32 | texts.size()});
  for (const std::uint64_t number : numbers) spool.put({0, number});
  for (const std::string& text : texts) {
    spool.put({0, text.size()});
    for (std::size_t done = 0; done < text.size(); done += kWordBytes) {
      SpoolEntry letters;
      text.copy(reinterpret_cast<char*>(&letters.value), kWordBytes, done);
      spool.put(letters);
    }
  }
  spool.publish(0);
}

std::optional<JournalRecord> JournalRecord::read(SpoolReader& spool) {
  SpoolEntry head;
  if (!spool.get(head)) return std::nullopt;
  JournalRecord record{static_cast<Kind>(head.key)};
  for (SpoolEntry number; record.numbers.size() < head.value >> 32; record.numbers.push_back(number.value)) {
    if (!spool.get(number)) return std::nullopt;
  }
  for (SpoolEntry size; record.texts.size() < (head.value & UINT32_MAX);) {
    if (!spool.get(size)) return std::nullopt;
    std::string& text = record.texts.emplace_back();
    for (SpoolEntry letters; text.size() < size.value;) {
      if (!spool.get(letters)) return std::nullopt;
      text.append(reinterpret_cast<const char*>(&letters.value), std::min(kWordBytes, size.value - text.size()));
    }
  }
  return record;
}

Journal::Journal(std::string folder)
    : folder_(std::move(folder)), lock_(std::fopen((folder_ + "/lock").c_str(), "ae"), std::fclose) {
  is_busy_ = lock_ && flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// An earlier journal stays until a waveform has taken its place. Beside a device or a pipe there is no room for one.
Journal Journal::create(const std::string& waveform) {
  std::string stem = waveform;
  if (is_stream(waveform)) stem = fs::temp_directory_path() / ("cbar-" + std::to_string(getpid()) + ".vcd");
  stem += kEnding;
  const auto earlier = numbered_paths(stem);
  for (std::uint64_t number = earlier.empty() ? 0 : earlier.rbegin()->first + 1;; ++number) {
    const std::string folder = number == 0 ? stem : stem + '.' + std::to_string(number);
    if (mkdir(folder.c_str(), is_stream(waveform) ? S_IRWXU : ACCESSPERMS) == 0) return Journal(folder);
    if (errno != EEXIST) refuse_to_write(waveform);
  }
}

std::optional<Journal> Journal::open(const std::string& folder) {
  Journal journal(folder);
  return journal.is_busy_ ? std::nullopt : std::optional(std::move(journal));
}

std::vector<std::string> Journal::list(const std::string& waveform) {
  std::vector<std::string> folders;
  for (const auto& [number, path] : numbered_paths(waveform + std::string(kEnding))) {
    if (waveform_of(path)) folders.push_back(path);
  }
  return folders;
}

std::optional<std::string> Journal::waveform_of(std::string folder) {
  while (folder.ends_with('/')) folder.pop_back();
  const std::size_t ending = folder.rfind(kEnding);
  if (ending == std::string::npos || !number_after(kEnding, folder.substr(ending))) return std::nullopt;
  const bool has_files =
      access((folder + "/lock").c_str(), F_OK) == 0 && access((folder + "/index").c_str(), F_OK) == 0;
  return has_files ? std::optional(folder.substr(0, ending)) : std::nullopt;
}

std::vector<std::string> Journal::all_changes() const {
  std::vector<std::string> paths;
  for (const auto& [number, path] : numbered_paths(folder_ + "/changes")) paths.push_back(path);
  return paths;
}

void Journal::remove() {
  if (folder_.empty()) return;
  for (const std::string& path : all_changes()) std::remove(path.c_str());
  for (const std::string& path : {index(), rtl_trace(), scratch(), folder_ + "/lock"}) std::remove(path.c_str());
  lock_.reset();
  std::remove(std::exchange(folder_, "").c_str());
}

}  // namespace cbar
