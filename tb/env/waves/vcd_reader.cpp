#include <zlib.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <map>
#include <unordered_map>
#include <utility>

#include "tb/env/waves/wave_reader.h"

namespace cbar {
namespace {

constexpr std::size_t kLongestWord = 1 << 20;

std::string unescaped(std::string_view word) {
  std::string text;
  for (std::size_t at = 0; at < word.size(); ++at) {
    unsigned char letter = word[at];
    const char* const digits = &word[at] + 1;
    if (letter == '\\' && at + 3 < word.size() && std::from_chars(digits, digits + 3, letter, 8).ptr == digits + 3)
      at += 3;
    text += static_cast<char>(letter);
  }
  return text;
}

class VcdReader final : public WaveReader {
 public:
  explicit VcdReader(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose), buffer_(64 << 10) {
    if (!file_) throw InputError(std::strerror(errno));
    read_word(word_);
    if (word_.starts_with("\xEF\xBB\xBF")) word_.erase(0, 3);
    if (!word_.starts_with('$')) throw InputError(word_.empty() ? "it is empty" : "it is neither VCD nor FST");
    for (; word_ != "$enddefinitions"; read_word(word_)) declare(std::string(word_));
    signals = codes_.size();
  }

  bool next(Change& change) override {
    while (read_word(word_)) {
      const char kind = word_.front();
      if (kind == '$') {
        if (word_ == "$comment") read_to_end();
        continue;
      }
      // A last time with fewer digits than the one before it has lost some.
      is_cut_short = kind != '#' || (at_end_ && word_.size() <= std::to_string(time).size());
      if (at_end_ && is_cut_short) break;
      if (kind == '#') {
        const std::uint64_t before = std::exchange(time, number(std::string_view(word_).substr(1)));
        if (time < before) fail("time runs backwards");
        continue;
      }
      const bool is_scalar = std::string_view("bBsSrR").find(kind) == std::string_view::npos;
      if (is_scalar) code_.assign(word_, 1);
      if (!is_scalar && (!read_word(code_) || at_end_)) break;
      const auto known = codes_.find(code_);
      if (known == codes_.end()) fail("'" + printable(word_, 40) + "' is no change of a variable");
      if (kind == 's') word_ = unescaped(word_);
      change = {known->second, is_scalar ? std::string_view(word_).substr(0, 1) : std::string_view(word_).substr(1)};
      return true;
    }
    return false;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError("it is damaged in line " + std::to_string(line_) + ": " + cause);
  }

  bool refill() {
    const int bytes = gzread(file_.get(), buffer_.data(), buffer_.size());
    if (int code = 0; bytes < 0) fail(gzerror(file_.get(), &code));
    next_ = buffer_.data();
    limit_ = next_ + bytes;
    at_end_ = bytes == 0;
    return !at_end_;
  }

  // A word that ends with the file, and not with white space, sets `at_end_`.
  bool read_word(std::string& word) {
    const auto is_space = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
    word.clear();
    while ((next_ < limit_ || refill()) && is_space(*next_)) line_ += *next_++ == '\n' ? 1 : 0;
    while ((next_ < limit_ || refill()) && !is_space(*next_)) {
      const char* const start = next_;
      while (next_ < limit_ && !is_space(*next_)) ++next_;
      if (word.append(start, next_).size() > kLongestWord) throw InputError("it is neither VCD nor FST");
    }
    return !word.empty();
  }

  std::vector<std::string> read_to_end() {
    std::vector<std::string> words;
    std::size_t bytes = 0;
    for (std::string word; read_word(word); words.push_back(word)) {
      if (word == "$end") return words;
      if ((bytes += word.size()) > kLongestWord) fail("a declaration or a comment is longer than 1 MiB");
    }
    throw InputError("it is cut short");
  }

  std::uint64_t number(std::string_view digits) const {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size())
      fail("'" + printable(digits, 40) + "' is no number");
    return value;
  }

  void declare(const std::string& command) {
    if (!command.empty() && !command.starts_with('$')) fail("'" + printable(command, 40) + "' is no declaration");
    const std::vector<std::string> words = read_to_end();
    if (command == "$version") {
      for (const std::string& word : words) version += (version.empty() ? "" : " ") + counted(word);
    } else if (command == "$comment") {
      read_coding(words);
    } else if (command == "$scope" && words.size() == 2) {
      if (scopes_.size() > kDeepestScope) fail("scopes are nested more than 256 deep");
      scopes_.push_back(counted(scopes_.back() + words[1] + '.'));
    } else if (command == "$upscope" && scopes_.size() > 1) {
      scopes_.pop_back();
    } else if (command == "$var" && words.size() >= 4) {
      Variable& variable = variables.emplace_back(std::exchange(coded_, {}));
      variable.path = counted(scopes_.back() + words[3]);
      variable.bits = number(words[1]);
      variable.signal = codes_.try_emplace(counted(words[2]), codes_.size()).first->second;
      if (words[0] == "string") variable.coding = Coding::kString;
    } else if (command == "$scope" || command == "$upscope" || command == "$var") {
      fail("a " + command + " is malformed");
    }
  }

  void read_coding(const std::vector<std::string>& comment) {
    if (comment == std::vector<std::string>{"ascii"}) coded_.coding = Coding::kAscii;
    if (comment.size() < 2 || comment[0] != "words") return;
    auto& words = vocabularies_[comment[1]];
    if (!words) {
      for (const std::string& word : comment) counted(word);
      words = std::make_shared<const std::vector<std::string>>(comment.begin() + 2, comment.end());
    }
    coded_ = {.coding = Coding::kWords, .words = words};
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> buffer_;
  const char* next_ = nullptr;
  const char* limit_ = nullptr;
  bool at_end_ = false;
  std::uint64_t line_ = 1;
  std::string word_;
  std::string code_;
  std::vector<std::string> scopes_{""};  // Their paths.
  std::unordered_map<std::string, unsigned> codes_;
  std::map<std::string, std::shared_ptr<const std::vector<std::string>>> vocabularies_;
  Variable coded_;  // What a comment has said of the next variable.
};

}  // namespace

std::unique_ptr<WaveReader> read_vcd(const std::string& path) { return std::make_unique<VcdReader>(path); }

}  // namespace cbar
