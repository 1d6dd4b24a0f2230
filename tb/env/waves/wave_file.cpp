#include "tb/env/waves/wave_file.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <utility>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using Coding = WaveReader::Coding;

std::uint64_t from_binary(std::string_view digits) {
  std::uint64_t number = 0;
  for (const char digit : digits) number = number << 1 | (digit == '1' ? 1 : 0);
  return number;
}

std::string from_ascii(std::string_view digits) {
  std::string text;
  for (std::size_t end = (digits.size() - 1) % 8 + 1; end <= digits.size(); end += 8) {
    const auto letter =
        static_cast<char>(from_binary(digits.substr(end < 8 ? 0 : end - 8, std::min<std::size_t>(end, 8))));
    if (letter != '\0') text += letter;
  }
  return text;
}

// An FST begins with the type and the length of its header.
bool is_fst(const std::string& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw InputError(error.message());
  if (!is_regular_file(status)) throw InputError(is_directory(status) ? "it is a folder" : "it is no regular file");
  std::string start(9, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == std::string(7, '\0') + "\x01\x49";
}

}  // namespace

WaveFile::WaveFile(const std::string& path) : path_(path) {
  with_location("cannot read '" + printable(path_) + "'", [&] { open(); });
  first_ = next_;
  step();
}

void WaveFile::open() {
  if (path_.ends_with(".gtkw")) throw InputError("it is a save file; name the .vcd or .fst beside it");
  reader_ = is_fst(path_) ? read_fst(path_) : read_vcd(path_);

  // Files of the first release say only "cbar", and have one unit a cycle.
  const std::string& version = reader_->version;
  const std::string_view ours = "cbar, ";
  if (version.starts_with(ours)) std::from_chars(&version[ours.size()], version.data() + version.size(), units_);
  if ((version != "cbar" && !version.starts_with(ours)) || units_ == 0) {
    throw InputError("cbar did not write it" + (version.empty() ? "" : "; it is from " + printable(version, 60)));
  }

  values_.resize(reader_->signals);
  changed_in_.resize(reader_->signals, kNever);
  is_clock_.resize(reader_->signals);
  for (const Variable& variable : variables()) {
    by_path_[variable.path] = &variable;
    const std::string top = variable.path.substr(0, variable.path.find('.'));
    const bool is_of_sm = variable.path.starts_with(top + ".sm") && variable.path.ends_with(".issue_ready");
    if (is_of_sm && std::find(engines_.begin(), engines_.end(), top) == engines_.end()) engines_.push_back(top);
  }
  for (const std::string& engine : engines_) {
    if (const Variable* clock = find(engine + ".clk")) is_clock_[clock->signal] = true;
  }
  read_ahead();
  if (engines_.empty() || next_ == kNever) throw InputError("it has no values of a barrier unit");
}

const WaveFile::Variable* WaveFile::find(const std::string& path) const {
  const auto known = by_path_.find(path);
  return known == by_path_.end() ? nullptr : known->second;
}

void WaveFile::read_ahead() {
  next_ = kNever;
  while (next_ == kNever && reader_->next(ahead_)) {
    if (!is_clock_[ahead_.signal]) next_ = reader_->time / units_;
  }
  if (next_ == kNever && reader_->is_cut_short) {
    throw InputError("it is cut short in cycle " + std::to_string(reader_->time / units_));
  }
}

Cycle WaveFile::last_cycle() const { return std::max(now_ + 1, reader_->time / units_) - 1; }

const std::vector<unsigned>& WaveFile::step() {
  changed_.clear();
  try {
    for (now_ = next_; next_ == now_ && next_ != kNever; read_ahead()) {
      values_[ahead_.signal] = ahead_.value;
      if (std::exchange(changed_in_[ahead_.signal], now_) != now_) changed_.push_back(ahead_.signal);
    }
  } catch (const InputError& error) {
    throw InputError("cannot read '" + printable(path_) + "': " + error.what());
  }
  return changed_;
}

std::uint64_t WaveFile::number(const Variable& variable) const { return from_binary(values_[variable.signal]); }

std::string WaveFile::text(const Variable& variable) const {
  const std::string& value = values_[variable.signal];
  if (variable.coding == Coding::kString) return value;
  if (value.empty() || value.front() == 'z') return "-";
  if (value.front() == 'x') return "undefined";
  if (variable.coding == Coding::kAscii) return from_ascii(value);
  if (variable.bits > 64) return "0b" + value.substr(std::min(value.find('1'), value.size() - 1));
  const std::uint64_t code = number(variable);
  return variable.words && code < variable.words->size() ? (*variable.words)[code] : std::to_string(code);
}

}  // namespace cbar
