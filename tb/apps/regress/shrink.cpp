#include "tb/apps/regress/shrink.h"

#include <algorithm>
#include <map>

#include "sc_models/registers/control_registers.h"

namespace cbar {
namespace {

using enum TraceKey;

// Gives each line the number of a piece. The lines of one piece are kept or removed together.
using Pieces = std::vector<std::size_t>;

bool is_command(const TraceLine& line, std::initializer_list<CommandKind> kinds) {
  return line.verb == TraceVerb::kCommand && !line.offer &&
         std::find(kinds.begin(), kinds.end(), static_cast<CommandKind>(line.kind)) != kinds.end();
}

// Half a cluster never starts, and half a context is no legal input.
bool builds_cluster(const TraceLine& line) {
  return is_command(line, {CommandKind::kLaunch, CommandKind::kLoad, CommandKind::kRestore, CommandKind::kResume});
}

// All the lines of one stay of a cluster are one piece, named after its first line. Others make one for each verb.
Pieces by_cluster(const Trace& trace) {
  struct Stay {
    std::size_t piece = 0;
    unsigned blocks_to_come = 0;
  };
  using Key = std::pair<unsigned, unsigned>;
  std::map<Key, Stay> clusters;
  std::map<Key, std::size_t> slots;
  std::map<Key, std::size_t> warps;
  Pieces pieces;
  for (const TraceLine& line : trace.lines) {
    const unsigned sm = index(line.sm);
    const Key slot{sm, line.get<unsigned>(kSlot)};
    if (line.verb == TraceVerb::kReset) clusters.clear();
    if (is_command(line, {CommandKind::kLaunch, CommandKind::kLoad})) {
      Stay& stay = clusters[{sm / trace.header.sizes.links, line.get<unsigned>(kCluster)}];
      if (stay.blocks_to_come == 0) stay = {pieces.size(), line.get(kClusterSize, 1U)};
      --stay.blocks_to_come;
      slots[slot] = stay.piece;
      for (const unsigned warp : Members(line.get<WarpMask>(kWarps))) warps[{sm, warp}] = stay.piece;
    }
    if (line.offer) {
      pieces.push_back(trace.lines.size());
    } else if (line.verb == TraceVerb::kOperation) {
      pieces.push_back(warps[{sm, line.get<unsigned>(kWarp)}]);
    } else if (line.verb == TraceVerb::kCommand || line.verb == TraceVerb::kPoke) {
      pieces.push_back(slots[slot]);
    } else {
      pieces.push_back(trace.lines.size() + index(line.verb));
    }
  }
  return pieces;
}

Pieces by_line(const Trace& trace) {
  Pieces pieces = by_cluster(trace);
  for (std::size_t line = 0; line < pieces.size(); ++line) {
    if (!builds_cluster(trace.lines[line])) pieces[line] = line;
  }
  return pieces;
}

// A command that went through the CONTROL registers becomes a line of its SM, which can be skipped and removed.
Trace with_direct_commands(const Trace& trace) {
  Trace direct{trace.path, trace.header};
  std::map<std::uint32_t, std::uint32_t> words;
  for (const TraceLine& line : trace.lines) {
    if (line.verb == TraceVerb::kReset) words.clear();
    const auto address = line.get<std::uint32_t>(kAddress);
    if (line.verb != TraceVerb::kWrite || line.find(kStrobe) || !is_control_register(address)) {
      direct.lines.push_back(line);
    } else if (words[address] = line.get<std::uint32_t>(kData); address == BarrierMap::kControlCommand.offset) {
      const auto kind = static_cast<CommandKind>(BarrierMap::kControlCommandKind.extract(words[address]));
      const auto offer = control_command(trace.header.sizes, kind, [&](std::uint32_t at) { return words[at]; });
      if (!offer) continue;
      TraceLine& command = direct.lines.emplace_back(line_of(offer->command, trace.header.sizes));
      command.sm = offer->sm;
      command.at = line.at;
    }
  }
  return direct;
}

class Shrinker {
 public:
  Shrinker(Trace trace, const std::function<bool(const Trace&)>& still_fails, unsigned tries)
      : best_(std::move(trace)), still_fails_(still_fails), tries_(tries) {}

  Trace run() && {
    if (Trace direct = with_direct_commands(best_); direct.lines.size() < best_.lines.size())
      attempt(std::move(direct));
    remove_pieces(by_cluster(best_));
    dissolve_clusters();
    // Without cycles, lines close up when others go, and the trace is easier to read.
    attempt([](TraceLine& line) { line.at.reset(); });
    for (std::size_t before = 0; std::exchange(before, best_.lines.size()) != best_.lines.size();) {
      remove_pieces(by_line(best_));
      close_gaps();
    }
    simplify_fields();
    remove_pieces(by_line(best_));  // A line may have been needed only by an operand that is now gone.
    return std::move(best_);
  }

 private:
  bool attempt(Trace candidate) {
    if (tries_ == 0) return false;
    --tries_;
    if (!still_fails_(candidate)) return false;
    best_ = std::move(candidate);
    return true;
  }

  template <class Change>
  requires std::is_invocable_v<Change, TraceLine&>
  bool attempt(Change change) {
    Trace candidate = best_;
    std::for_each(candidate.lines.begin(), candidate.lines.end(), change);
    return attempt(std::move(candidate));
  }

  // Tries to remove runs of pieces, first long ones and then ever shorter.
  void remove_pieces(Pieces pieces) {
    Pieces names = pieces;
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    for (std::size_t run = std::bit_floor(names.size()); run != 0; run /= 2) {
      for (std::size_t end = names.size(); end != 0 && tries_ != 0; end -= std::min(end, run)) {
        const std::size_t begin = end - std::min(end, run);
        if (remove(pieces, names[begin], names[end - 1])) names.erase(names.begin() + begin, names.begin() + end);
      }
    }
  }

  bool remove(Pieces& pieces, std::size_t first, std::size_t last) {
    const auto goes = [&](std::size_t piece) { return piece >= first && piece <= last; };
    Trace candidate{best_.path, best_.header};
    for (std::size_t line = 0; line < pieces.size(); ++line) {
      if (!goes(pieces[line])) candidate.lines.push_back(best_.lines[line]);
    }
    if (!attempt(std::move(candidate))) return false;
    std::erase_if(pieces, goes);
    return true;
  }

  // Makes each block a cluster of its own, so that it can be removed alone.
  void dissolve_clusters() {
    const HardwareSizes sizes = best_.header.sizes;
    attempt([&](TraceLine& line) {
      std::erase_if(line.fields, [](const auto& field) {
        return field.first == kCluster || field.first == kRank || field.first == kClusterSize ||
               field.first == kGroupSize;
      });
      if (!is_command(line, {CommandKind::kLaunch, CommandKind::kLoad})) return;
      line.fields.emplace_back(kCluster, index(line.sm) % sizes.links * sizes.slots + line.get<unsigned>(kSlot));
    });
  }

  void close_gaps() {
    if (best_.lines.empty() || !best_.lines.front().at || attempt([](TraceLine& line) { line.at.reset(); })) return;
    for (const Cycle longest : {4, 32, 256}) {
      Cycle before = 0;
      Cycle after = 0;
      const auto close_up = [&](TraceLine& line) {
        const Cycle at = std::max(before, line.at.value_or(0));
        after += std::min(at - std::exchange(before, at), longest);
        line.at = after;
      };
      if (attempt(close_up)) return;
    }
  }

  // Takes out garbage, and operands that do not matter: first a key from all lines, then from each line.
  void simplify_fields() {
    for (unsigned number = 0; number < kNames<TraceKey>.size(); ++number) {
      const auto key = static_cast<TraceKey>(number);
      const auto has_it = [&](const TraceLine& line) { return may_omit(line, key) && line.find(key); };
      const auto omit = [&](TraceLine& line) {
        if (has_it(line)) std::erase_if(line.fields, [&](const auto& field) { return field.first == key; });
      };
      if (std::none_of(best_.lines.begin(), best_.lines.end(), has_it) || attempt(omit)) continue;
      for (std::size_t line = 0; line < best_.lines.size() && tries_ != 0; ++line) {
        if (!has_it(best_.lines[line])) continue;
        Trace candidate = best_;
        omit(candidate.lines[line]);
        attempt(std::move(candidate));
      }
    }
  }

  static bool may_omit(const TraceLine& line, TraceKey key) {
    if (line.verb == TraceVerb::kOperation) return key != kWarp;
    if (line.verb != TraceVerb::kCommand || key == kSlot) return false;
    const bool of_word = key == kPart || key == kWarp || key == kItem || key == kData;
    if (is_command(line, {CommandKind::kLaunch, CommandKind::kLoad})) return of_word;
    return !of_word || !is_command(line, {CommandKind::kRestore});
  }

  Trace best_;
  const std::function<bool(const Trace&)>& still_fails_;
  unsigned tries_;
};

}  // namespace

Trace shrink_trace(Trace trace, const std::function<bool(const Trace&)>& still_fails, unsigned tries) {
  return Shrinker(std::move(trace), still_fails, tries).run();
}

}  // namespace cbar
