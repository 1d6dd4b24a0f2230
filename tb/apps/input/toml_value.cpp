#include "tb/apps/input/toml_value.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <limits>

#include "tb/env/files/files.h"
#include "tb/env/files/numbers.h"

namespace cbar {

struct TomlValue::Node {
  std::shared_ptr<const toml::table> document;
  const toml::node* value = nullptr;
  std::string key;
};

namespace {

// The position of the last character of the comment or string that starts at `start`.
std::size_t skip_quoted(std::string_view text, std::size_t start) {
  const char mark = text[start];
  if (mark == '#') return std::min(text.find('\n', start), text.size()) - 1;
  const std::string quotes(text.substr(start, 3) == std::string(3, mark) ? 3 : 1, mark);
  std::size_t at = start + quotes.size();
  while (at < text.size() && !text.substr(at).starts_with(quotes)) at += mark == '"' && text[at] == '\\' ? 2 : 1;
  return std::min(text.find_first_not_of(mark, at), text.size()) - 1;
}

// toml++ limits the nesting of arrays and inline tables, but recurses once for each part of a dotted key.
void check_dotted_keys(std::string_view text, const std::string& path) {
  unsigned dots = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"' || letter == '\'' || letter == '#') i = skip_quoted(text, i);
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (letter != '.' || ++dots < TomlValue::kKeyParts) continue;
    throw InputError(fmt::format("{}:{}: a key has more than {} parts", printable(path),
                                 1 + std::count(text.begin(), text.begin() + i, '\n'), TomlValue::kKeyParts));
  }
}

}  // namespace

TomlValue::TomlValue(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

TomlValue TomlValue::load(const std::string& path) {
  const std::string text = read_text_file(path, kFileBytes);
  check_dotted_keys(text, path);
  std::shared_ptr<const toml::table> document;
  try {
    document = std::make_shared<const toml::table>(toml::parse(text, std::string_view(path)));
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: {}", printable(path), error.source().begin.line, printable(error.description())));
  }
  TomlValue top({document, document.get(), ""});
  if (document->empty()) top.reject("the file is empty");
  const std::optional<TomlValue> format = top.find("format");
  if (format && format->count(1, std::numeric_limits<std::uint32_t>::max()) > kFormat) {
    format->reject(fmt::format("this cbar reads format {}, so the file needs a later release", kFormat));
  }
  return top;
}

bool TomlValue::is_table() const { return node_->value->is_table(); }
bool TomlValue::is_array() const { return node_->value->is_array(); }
bool TomlValue::is_text() const { return node_->value->is_string(); }

void TomlValue::allow_keys(const std::vector<std::string>& keys) const {
  if (!is_table()) reject("expected a table");
  for (const auto& [key, value] : *node_->value->as_table()) {
    if (std::find(keys.begin(), keys.end(), key.str()) != keys.end()) continue;
    at(key.str()).reject("unknown key; " + suggest(key.str(), keys));
  }
}

std::optional<TomlValue> TomlValue::find(std::string_view key) const {
  if (!is_table()) reject("expected a table");
  const toml::node* value = node_->value->as_table()->get(key);
  if (value == nullptr) return std::nullopt;
  return TomlValue({node_->document, value, (node_->key.empty() ? "" : node_->key + ".") + std::string(key)});
}

TomlValue TomlValue::at(std::string_view key) const {
  const std::optional<TomlValue> value = find(key);
  if (!value) reject(fmt::format("the key '{}' is missing", key));
  return *value;
}

std::vector<TomlValue> TomlValue::items() const {
  if (!is_array()) return {*this};
  std::vector<TomlValue> items;
  for (const toml::node& item : *node_->value->as_array())
    items.push_back(TomlValue({node_->document, &item, node_->key}));
  return items;
}

std::string TomlValue::text() const {
  if (!is_text()) reject("expected text in quotes");
  const std::string& text = node_->value->as_string()->get();
  if (text.empty() || text.find('\0') != std::string::npos) reject("the text is empty or holds a null character");
  return text;
}

std::string TomlValue::path() const { return beside(*node_->document->source().path, text()); }

std::string TomlValue::word() const {
  if (const auto* integer = node_->value->as_integer()) {
    const bool is_bits = (integer->flags() & toml::value_flags::format_as_hexadecimal) != toml::value_flags::none;
    return is_bits ? fmt::format("{:#x}", integer->get()) : std::to_string(integer->get());
  }
  if (const auto* real = node_->value->as_floating_point()) return fmt::format("{:#}", real->get());
  if (const auto* truth = node_->value->as_boolean()) return truth->get() ? "1" : "0";
  if (!is_text()) reject("expected a number or text");
  return text();
}

bool TomlValue::flag() const {
  if (!node_->value->is_boolean()) reject("expected true or false");
  return node_->value->as_boolean()->get();
}

std::uint64_t TomlValue::count(std::uint64_t least, std::uint64_t most) const {
  if (!node_->value->is_number() && !is_text()) reject("expected a number");
  const std::string number = word();
  return checked([&] { return parse_count(number, least, most); });
}

std::string TomlValue::location() const {
  return fmt::format("{}:{}", printable(*node_->document->source().path),
                     std::max(node_->value->source().begin.line, 1U));
}

void TomlValue::reject(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}{}{}", location(), printable(node_->key), node_->key.empty() ? "" : ": ", cause));
}

}  // namespace cbar
