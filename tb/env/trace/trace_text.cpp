// The text of a trace: its words, and reading and writing them.
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <span>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/files/numbers.h"
#include "tb/env/trace/trace.h"

namespace cbar {
namespace {

using enum TraceKey;
using Words = std::span<const std::string_view>;

constexpr std::string_view kMagic = "cbar-trace";
constexpr std::string_view kVersion = "1";
constexpr std::uint64_t kLongestLine = 1 << 20;
constexpr Cycle kLastCycle = bit(48);
constexpr Cycle kLongestDelay = bit(kCountBits + 1);

template <class... Keys>
constexpr std::uint64_t keys(Keys... each) {
  return (bit(each) | ... | 0);
}

struct VerbSyntax {
  std::span<const char* const> words;  // One for each kind.
  std::uint64_t required = 0;
  std::uint64_t optional = 0;
};

template <class... Text>
constexpr std::array<const char*, sizeof...(Text)> words(Text... each) {
  return {each...};
}

constexpr auto kStallWords = words("stall_memory", "stall_up", "stall_down");
constexpr auto kPlainWords = words("save_block", "restore_block", "latency", "poke", "read", "write", "reset", "wait",
                                   "wake", "waiting", "word", "interrupt");
constexpr std::span<const char* const> plain(unsigned position) { return {&kPlainWords[position], 1}; }

constexpr std::uint64_t kPlace = keys(kSlot, kCluster, kRank, kClusterSize, kGroupSize);

// In the order of TraceVerb.
constexpr std::array<VerbSyntax, index(TraceVerb::kExpectInterrupt) + 1> kVerbs = {{
    {kNames<Opcode>, keys(kWarp),
     keys(kLanes, kMask, kId, kRank, kAligned, kHasCount, kNoComplete, kParity, kTag, kCount, kValue, kAddress)},
    {kNames<CommandKind>, 0, kPlace | keys(kWarps, kPart, kWarp, kItem, kData)},
    {kStallWords, keys(kCycles)},
    {plain(0), 0, keys(kSlot, kContext)},
    {plain(1), keys(kWarps), kPlace | keys(kContext)},
    {plain(2), keys(kCycles)},
    {plain(3), keys(kData), keys(kSlot, kAddress)},
    {plain(4), keys(kAddress), keys(kData, kStrobe, kError, kResult)},
    {plain(5), keys(kAddress, kData), keys(kStrobe, kError)},
    {plain(6)},
    {plain(7), keys(kCycles)},
    {std::span(kNames<FaultKind>).first(index(FaultKind::kDeadlock)), 0, keys(kSlot, kOrigin, kWarp, kLanes, kTag)},
    {kNames<SlotEventKind>, 0, keys(kSlot, kData)},
    {plain(8), keys(kWarps), keys(kLanes, kResult, kCycles)},
    {plain(9), keys(kWarps), keys(kLanes)},
    {plain(10), keys(kData), keys(kSlot, kAddress)},
    {plain(11), 0, keys(kLevel)},
}};

constexpr std::uint64_t kSwitches = keys(kAligned, kHasCount, kNoComplete, kError, kLevel);
constexpr std::uint64_t kSets = keys(kWarps, kLanes, kMask);
constexpr std::uint64_t kHexadecimal = keys(kLanes, kMask, kTag, kAddress, kData);

constexpr bool is_expectation(TraceVerb verb) { return verb >= TraceVerb::kExpectFault; }
constexpr bool uses_bus(TraceVerb verb) {
  return verb == TraceVerb::kRead || verb == TraceVerb::kWrite || verb == TraceVerb::kExpectInterrupt;
}

// For a set, its highest member.
std::uint64_t largest_value(TraceKey key, TraceVerb verb, const HardwareSizes& sizes) {
  if ((bit(key) & (kSwitches | keys(kParity))) != 0) return 1;
  if ((bit(key) & keys(kWarp, kWarps)) != 0) return sizes.warps - 1;
  if ((bit(key) & keys(kLanes, kMask)) != 0) return sizes.lanes - 1;
  if ((bit(key) & keys(kCount, kValue)) != 0) return low_bits(kCountBits);
  if ((bit(key) & keys(kClusterSize, kGroupSize)) != 0) return kMaxRanks;
  switch (key) {
    case kSlot:
      return sizes.slots - 1;
    case kCluster:
      return sizes.clusters() - 1;
    case kTag:
      return low_bits(kTagBits);
    case kAddress:
      return low_bits(uses_bus(verb) ? 32 : kAddressBits);
    case kData:
      return low_bits(uses_bus(verb) ? 32 : 64);
    case kItem:
      return kMaxLanes - 1;
    case kCycles:
      return kLongestDelay;
    case kStrobe:
      return low_bits(4);
    case kResult:
      return low_bits(32);
    default:
      return low_bits(kIdBits);
  }
}

struct HardwareSetting {
  const char* name;
  unsigned HardwareSizes::*member;
  unsigned least;
  unsigned most;
};

constexpr std::array kSizeSettings = {HardwareSetting{"sms", &HardwareSizes::sms, 1, 4096},
                                      HardwareSetting{"links", &HardwareSizes::links, 1, kMaxLinks},
                                      HardwareSetting{"lanes", &HardwareSizes::lanes, 8, kMaxLanes},
                                      HardwareSetting{"warps", &HardwareSizes::warps, 2, kMaxWarps},
                                      HardwareSetting{"slots", &HardwareSizes::slots, 2, kMaxSlots},
                                      HardwareSetting{"block_warps", &HardwareSizes::block_warps, 2, kMaxWarps}};

// Those that are not the defaults.
std::string format_options(const HardwareSizes& sizes) {
  const HardwareOptions& options = sizes.options;
  std::string text;
  for (const auto& [name, member] : kOptionSwitches) {
    if (!(options.*member)) text += fmt::format(" {}=0", name);
  }
  if (options.queue_depth != kMaxQueueDepth) text += fmt::format(" queue_depth={}", options.queue_depth);
  if (options.sync_masks != kMaxLanes) text += fmt::format(" sync_masks={}", options.sync_masks);
  if (sizes.up_stages.digits != 0) text += fmt::format(" up_stages={:#x}", sizes.up_stages.digits);
  if (sizes.down_stages.digits != 0) text += fmt::format(" down_stages={:#x}", sizes.down_stages.digits);
  return text;
}

// Takes what comes before the separator off `text`, with the separator.
std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view taken = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// The key and the value of "key=value"; a key alone has the value 1.
std::pair<std::string, std::string_view> split_field(std::string_view word) {
  const bool alone = word.find('=') == std::string_view::npos;
  const std::string key(take_until(word, "="));
  return {key, alone ? "1" : word};
}

std::uint64_t parse_set(std::string_view text, std::uint64_t highest) {
  if (text == "none") return 0;
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_count(text, 0, low_bits(highest + 1));
  std::uint64_t set = 0;
  do {
    std::string_view range = take_until(text, ",");
    const bool single = range.find('-') == std::string_view::npos;
    const std::uint64_t first = parse_count(take_until(range, "-"), 0, highest);
    set |= low_bits((single ? first : parse_count(range, first, highest)) + 1) & ~low_bits(first);
  } while (!text.empty());
  return set;
}

std::string format_set(std::uint64_t set) {
  std::string text;
  while (set != 0) {
    const unsigned first = lowest_bit(set);
    const unsigned last = first + std::countr_one(set >> first) - 1;
    text += (text.empty() ? "" : ",") + (first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    set &= ~low_bits(last + 1);
  }
  return text;
}

std::string format_field(TraceKey key, std::uint64_t value) {
  if ((bit(key) & kSwitches) != 0 && value == 1) return std::string(name(key));
  if ((bit(key) & kSets) != 0 && value == 0) return fmt::format("{}=none", name(key));
  if (key == kWarps) return "warps=" + format_set(value);
  if (key == kPart) return fmt::format("part={}", name(static_cast<ContextPart>(value)));
  if ((bit(key) & kHexadecimal) != 0) return fmt::format("{}={:#x}", name(key), value);
  return fmt::format("{}={}", name(key), value);
}

class TraceReader {
 public:
  // Without `take`, the lines are kept.
  TraceReader(const std::string& path, const HardwareSizes& top, TraceLineTaker take = {})
      : trace_{path, {top, {.assembled = true, .seed = 1}}}, take_(std::move(take)) {}

  Trace read(std::string_view text) && {
    while (!text.empty()) add(take_until(text, "\n"));
    return finish();
  }

  Trace read_file() && {
    read_text_lines(trace_.path, kLongestLine, [this](std::string_view line) { add(line); });
    return finish();
  }

 private:
  void add(std::string_view text) {
    if (++number_ == 0) throw InputError(fmt::format("{}: has more than {} lines", trace_.path, UINT_MAX));
    words_.clear();
    for (text = take_until(text, "#"); !text.empty();) {
      if (const std::string_view word = take_until(text, " \t\r"); !word.empty()) words_.push_back(word);
    }
    if (words_.empty()) return;
    std::optional<TraceLine> action;
    try {
      std::exchange(begun_, true) ? read_line(words_, action) : read_version(words_);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", trace_.path, number_, error.what()));
    }
    if (!action) return;
    has_actions_ = true;
    take_ ? take_(std::move(*action)) : trace_.lines.push_back(std::move(*action));
  }

  Trace finish() {
    if (begun_) return std::move(trace_);
    throw InputError(fmt::format("{}: is empty; a trace begins with '{} {}'", trace_.path, kMagic, kVersion));
  }

  static void read_version(Words line) {
    if (line.size() != 2 || line[0] != kMagic) {
      throw InputError(fmt::format("this is no trace; a trace begins with '{} {}'", kMagic, kVersion));
    }
    if (line[1] != kVersion) {
      throw InputError(fmt::format("this cbar reads version {} of the format, not {}", kVersion, printable(line[1])));
    }
  }

  void read_line(Words line, std::optional<TraceLine>& action) {
    if (line[0] != "hardware" && line[0] != "allow") {
      action = read_action(line, number_);
      return;
    }
    if (has_actions_) throw InputError(fmt::format("'{}' must come before the first action", line[0]));
    if (line[0] == "hardware") return read_hardware(line.subspan(1));
    for (const std::string_view word : line.subspan(1)) {
      const bool skips = parse_choice(word, {"faults", "skips"}) == 1;
      (skips ? trace_.header.allow_skips : trace_.header.setup.allow_faults) = true;
    }
  }

  void read_hardware(Words fields) {
    std::vector<std::string> known;
    known.reserve(kSizeSettings.size());
    for (const HardwareSetting& setting : kSizeSettings) known.emplace_back(setting.name);
    known.insert(known.end(), {"assembled", "seed", "clock_gating"});
    const std::size_t first_option = known.size();
    for (const OptionSwitch& option : kOptionSwitches) known.emplace_back(option.name);
    known.insert(known.end(), {"queue_depth", "sync_masks", "up_stages", "down_stages"});

    HardwareSizes& sizes = trace_.header.sizes;
    TraceSetup& setup = trace_.header.setup;
    const HardwareSizes top = sizes;
    std::optional<bool> assembled;
    sizes.links = sizes.block_warps = 0;
    sizes.options = {};
    sizes.up_stages = sizes.down_stages = {};
    for (const std::string_view word : fields) {
      const auto field = split_field(word);
      const std::size_t which = parse_choice(field.first, known);
      const auto number = [&](std::uint64_t least, std::uint64_t most) {
        return with_location(field.first, [&] { return parse_count(field.second, least, most); });
      };
      if (which < kSizeSettings.size()) {
        sizes.*kSizeSettings[which].member = number(kSizeSettings[which].least, kSizeSettings[which].most);
      } else if (which >= first_option && which < first_option + kOptionSwitches.size()) {
        sizes.options.*kOptionSwitches[which - first_option].member = number(0, 1) != 0;
      } else if (field.first == "queue_depth") {
        sizes.options.queue_depth = number(2, kMaxQueueDepth);
      } else if (field.first == "sync_masks") {
        sizes.options.sync_masks = number(2, kMaxLanes);
      } else if (field.first.ends_with("_stages")) {
        (field.first == "up_stages" ? sizes.up_stages : sizes.down_stages).digits = number(0, low_bits(64));
      } else if (field.first == "seed") {
        setup.seed = number(0, low_bits(64));
      } else {
        (field.first == "assembled" ? assembled.emplace() : setup.clock_gating) = number(0, 1) != 0;
      }
    }
    if (sizes.links == 0) sizes.links = std::min(sizes.sms, kMaxLinks);
    if (sizes.block_warps == 0) sizes.block_warps = std::min(top.block_warps, sizes.warps);
    setup.assembled = assembled.value_or(sizes == top);
    if (!std::has_single_bit(sizes.lanes)) throw InputError("lanes must be 8, 16, 32 or 64");
    if (!std::has_single_bit(sizes.options.queue_depth)) throw InputError("queue_depth must be 2 or 4");
    if (sizes.block_warps > sizes.warps) throw InputError("block_warps must not be above warps");
    if (setup.assembled && sizes.sms != sizes.links) throw InputError("the assembled top has as many links as sms");
  }

  TraceLine read_action(Words rest, unsigned number) const {
    TraceLine line{.number = number};
    const auto take = [&](bool present) {
      const std::string_view word = rest[0];
      if (present) rest = rest.subspan(1);
      if (rest.empty()) throw InputError(fmt::format("something must follow '{}'", printable(word)));
      return present;
    };
    if (const std::string_view word = rest[0]; take(word.starts_with('@'))) {
      line.at = with_location("cycle", [&] { return parse_count(word.substr(1), 0, kLastCycle); });
    }
    if (const std::string_view word = rest[0]; take(word.starts_with("sm"))) {
      const unsigned last = trace_.header.sizes.sms - 1;
      line.sm = static_cast<SmId>(with_location("sm", [&] { return parse_count(word.substr(2), 0, last); }));
    }
    line.offer = take(rest[0] == "offer");
    const bool expectation = take(rest[0] == "expect");
    read_verb(rest[0], expectation, line);
    if (line.offer && line.verb > TraceVerb::kCommand)
      throw InputError("only an operation or a command can be offered");
    if (uses_bus(line.verb) && !trace_.header.setup.assembled) {
      throw InputError("only the assembled top has registers; add 'assembled' to the hardware line");
    }

    for (const std::string_view word : rest.subspan(1)) read_field(word, line);
    for (const TraceKey key : Members<TraceKey>(kVerbs[index(line.verb)].required)) {
      if (!line.find(key)) throw InputError(fmt::format("'{}' needs {}=", rest[0], name(key)));
    }
    return line;
  }

  static void read_verb(std::string_view word, bool expectation, TraceLine& line) {
    for (unsigned verb = 0; verb < kVerbs.size(); ++verb) {
      line.verb = static_cast<TraceVerb>(verb);
      const auto& kinds = kVerbs[verb].words;
      line.kind = std::find(kinds.begin(), kinds.end(), word) - kinds.begin();
      if (line.kind != kinds.size() && is_expectation(line.verb) == expectation) return;
    }
    std::vector<std::string> known;
    if (!expectation) known = {"expect", "hardware", "allow"};
    for (unsigned verb = 0; verb < kVerbs.size(); ++verb) {
      const auto& kinds = kVerbs[verb].words;
      if (is_expectation(static_cast<TraceVerb>(verb)) != expectation) continue;
      known.insert(known.end(), kinds.begin(), kinds.end());
    }
    if (word == "expect" || word.starts_with("sm") || word.starts_with('@')) {
      throw InputError(fmt::format("'{}' is out of place; the order is @CYCLE smN expect", printable(word)));
    }
    throw InputError(fmt::format("'{}' is unknown; {}", printable(word), suggest(word, known)));
  }

  void read_field(std::string_view word, TraceLine& line) const {
    const auto field = split_field(word);
    const std::uint64_t allowed = kVerbs[index(line.verb)].required | kVerbs[index(line.verb)].optional;
    const std::optional<TraceKey> key = from_name<TraceKey>(field.first);
    if (!key || (allowed & bit(*key)) == 0) {
      std::vector<std::string> known;
      for (const TraceKey each : Members<TraceKey>(allowed)) known.emplace_back(name(each));
      throw InputError(
          fmt::format("'{}' is no field of this line; {}", printable(field.first), suggest(field.first, known)));
    }
    if (line.find(*key)) throw InputError(fmt::format("{} is given twice", field.first));
    if (word == field.first && (bit(*key) & kSwitches) == 0) {
      throw InputError(fmt::format("{0} needs a value, as in {0}=1", field.first));
    }
    line.fields.emplace_back(*key,
                             with_location(field.first, [&] { return read_value(*key, field.second, line.verb); }));
  }

  std::uint64_t read_value(TraceKey key, std::string_view text, TraceVerb verb) const {
    if (key == kPart) return parse_choice(text, {kNames<ContextPart>.begin(), kNames<ContextPart>.end()});
    const std::uint64_t largest = largest_value(key, verb, trace_.header.sizes);
    if ((bit(key) & kSets) == 0) return parse_count(text, key == kCycles ? 1 : 0, largest);
    const std::uint64_t set = parse_set(text, largest);
    if (set == 0 && is_expectation(verb) && verb != TraceVerb::kExpectFault) throw InputError("the set is empty");
    return set;
  }

  Trace trace_;
  TraceLineTaker take_;
  std::vector<std::string_view> words_;
  unsigned number_ = 0;
  bool begun_ = false;
  bool has_actions_ = false;
};

}  // namespace

Trace parse_trace(std::string_view text, const std::string& path, const HardwareSizes& top) {
  return TraceReader(path, top).read(text);
}

Trace read_trace(const std::string& path, const HardwareSizes& top) { return TraceReader(path, top).read_file(); }

Trace open_trace(const std::string& path, const HardwareSizes& top) {
  if (is_stream(path)) return read_trace(path, top);
  Trace trace = TraceReader(path, top, [](const TraceLine& /*line*/) {}).read_file();
  trace.read_lines = [path, top](const TraceLineTaker& take) { TraceReader(path, top, take).read_file(); };
  return trace;
}

std::string format_header(const TraceHeader& header) {
  std::string text = fmt::format("{} {}\nhardware", kMagic, kVersion);
  for (const auto& setting : kSizeSettings) text += fmt::format(" {}={}", setting.name, header.sizes.*setting.member);
  text += format_options(header.sizes);
  const TraceSetup& setup = header.setup;
  text += fmt::format(" assembled={:d} seed={} clock_gating={:d}\n", setup.assembled, setup.seed, setup.clock_gating);
  if (setup.allow_faults || header.allow_skips) {
    text += fmt::format("allow{}{}\n", setup.allow_faults ? " faults" : "", header.allow_skips ? " skips" : "");
  }
  return text;
}

std::string format_line(const TraceLine& line) {
  std::string text = line.at ? fmt::format("@{} ", *line.at) : "";
  const bool of_device = uses_bus(line.verb) || line.verb == TraceVerb::kReset || line.verb == TraceVerb::kWait;
  if (!of_device) text += fmt::format("sm{} ", index(line.sm));
  if (line.offer) text += "offer ";
  if (is_expectation(line.verb)) text += "expect ";
  text += kVerbs[index(line.verb)].words[line.kind];
  for (const auto& [key, value] : line.fields) (text += ' ') += format_field(key, value);
  return text;
}

std::string format_trace(const Trace& trace) {
  std::string text = format_header(trace.header);
  for (const TraceLine& line : trace.lines) (text += format_line(line)) += '\n';
  return text;
}

}  // namespace cbar
