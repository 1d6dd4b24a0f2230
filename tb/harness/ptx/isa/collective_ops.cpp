// shfl, vote, match, redux and elect. Each is a warp sync, and computes its result when its lanes are woken.
#include <algorithm>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/memory.h"

namespace cbar {
namespace {

// Calls visit(lanes, members) for each set of lanes that gave one mask.
template <class Visit>
void for_each_mask(const PtxOp& op, PtxWake& wake, Visit visit) {
  const RegisterRow& masks = *wake.rows(op.sources[op.source_count - 1]);
  for (std::uint32_t rest = wake.lanes; rest != 0;) {
    const std::uint32_t mask = masks[first_lane(rest)];
    const std::uint32_t lanes = rest & lanes_where([&](unsigned lane) { return masks[lane] == mask; });
    visit(lanes, (mask & wake.woken) | lanes);
    rest &= ~lanes;
  }
}

void give(const PtxOp& op, PtxWake& wake, std::uint32_t lanes, std::uint64_t value) {
  for_each_lane(lanes, [&](unsigned lane) { wake.write(op.destinations[0], lane, value); });
}

void give_flags(const PtxOp& op, PtxWake& wake, std::uint32_t lanes, std::uint32_t flags) {
  if (op.destination_count > 1) wake.blend_predicate(op.destinations[1], lanes, flags);
}

std::uint32_t offering(const PtxWake& wake, std::uint32_t members, std::uint64_t value) {
  std::uint32_t lanes = 0;
  for_each_lane(members, [&](unsigned lane) { lanes |= std::uint32_t{wake.offered[lane] == value} << lane; });
  return lanes;
}

void finish_shuffle(const PtxOp& op, PtxWake& wake) {
  enum { kUp, kDown, kButterfly };
  std::uint32_t in_range = 0;
  for_each_lane(wake.lanes, [&](unsigned at) {
    const int lane = static_cast<int>(at);
    const int b = static_cast<int>(wake.read32(op.sources[1], at) & 31);
    const int c = static_cast<int>(wake.read32(op.sources[2], at) & 0x1F1F);
    const int segment = c >> 8;
    const int bound = (lane & segment) | (c & 31 & ~segment);
    int from = op.mode == kUp          ? lane - b
               : op.mode == kDown      ? lane + b
               : op.mode == kButterfly ? lane ^ b
                                       : (lane & segment) | (b & ~segment);
    const bool valid = op.mode == kUp ? from >= bound : from <= bound;
    if (!valid) from = lane;
    in_range |= std::uint32_t{valid} << at;
    wake.write(op.destinations[0], at, has_lane(wake.woken, from) ? wake.offered[from] : 0);
  });
  give_flags(op, wake, wake.lanes, in_range);
}

void finish_vote(const PtxOp& op, PtxWake& wake) {
  for_each_mask(op, wake, [&](std::uint32_t lanes, std::uint32_t members) {
    const std::uint32_t ballot = offering(wake, members, 1);
    const std::array<std::uint32_t, 4> results = {ballot == members, ballot != 0, ballot == members || ballot == 0,
                                                  ballot};
    give(op, wake, lanes, results[op.mode]);
  });
}

void finish_match_any(const PtxOp& op, PtxWake& wake) {
  for_each_mask(op, wake, [&](std::uint32_t lanes, std::uint32_t members) {
    while (lanes != 0) {
      const std::uint32_t equal = offering(wake, members, wake.offered[first_lane(lanes)]);
      give(op, wake, lanes & equal, equal);
      lanes &= ~equal;
    }
  });
}

void finish_match_all(const PtxOp& op, PtxWake& wake) {
  for_each_mask(op, wake, [&](std::uint32_t lanes, std::uint32_t members) {
    const bool same = offering(wake, members, wake.offered[first_lane(members)]) == members;
    give(op, wake, lanes, same ? members : 0);
    give_flags(op, wake, lanes, same ? kEveryLane : 0);
  });
}

void finish_reduction(const PtxOp& op, PtxWake& wake) {
  for_each_mask(op, wake, [&](std::uint32_t lanes, std::uint32_t members) {
    std::uint64_t total = wake.offered[first_lane(members)];
    for_each_lane(members & (members - 1),
                  [&](unsigned lane) { total = reduce_element(op, total, wake.offered[lane], false); });
    give(op, wake, lanes, total);
  });
}

void finish_election(const PtxOp& op, PtxWake& wake) {
  for_each_mask(op, wake, [&](std::uint32_t lanes, std::uint32_t members) {
    give(op, wake, lanes, first_lane(members));
    give_flags(op, wake, lanes, 1U << first_lane(members));
  });
}

// Lanes meet only at the same instruction with the same qualifiers. This is the first kind of each instruction.
enum SyncKind : std::uint8_t { kShuffle = 1, kVote = 5, kMatch = 9, kElection = 13, kReduction = 14 };

// Takes the mask, which is every collective's last operand.
void make_collective(PtxDecoder& d, unsigned kind, PtxFinisher finish) {
  d.op.immediate = kind;
  d.required_choice("sync");
  d.source(ptx_type("b32"));
  d.op.run = request_warp_sync;
  d.op.finish = finish;
  d.op.request = StepKind::kWarpSync;
  d.op.effect = PtxEffect::kRequest;
  d.op.unit = InstructionClass::kCollective;
}

void decode_shuffle(PtxDecoder& d) {
  d.op.mode = d.required_choice("up down bfly idx");
  const PtxType& type = d.take_type("b32");
  d.destination_pair(type);
  d.sources(type, 3);
  make_collective(d, kShuffle + d.op.mode, finish_shuffle);
}

void decode_vote(PtxDecoder& d) {
  d.op.mode = d.required_choice("all any uni ballot");
  d.destination(d.take_type(d.op.mode == 3 ? "b32" : "pred"));
  d.source(ptx_type("pred"));
  make_collective(d, kVote + d.op.mode, finish_vote);
}

void decode_match(PtxDecoder& d) {
  const bool all = d.required_choice("any all") == 1;
  all ? d.destination_pair(ptx_type("b32")) : d.destination(ptx_type("b32"));
  const PtxType& type = d.take_type("b32 b64");
  d.source(type);
  make_collective(d, kMatch + (all ? 2 : 0) + (type.bits == 64 ? 1 : 0), all ? finish_match_all : finish_match_any);
}

void decode_reduction(PtxDecoder& d) {
  constexpr std::array kForms = {"add.s32", "add.u32", "min.s32", "min.u32", "max.s32",
                                 "max.u32", "and.b32", "or.b32",  "xor.b32"};
  const auto* form = std::ranges::find_if(kForms, [&](std::string_view each) {
    return d.has(each.substr(0, each.find('.'))) && d.has(each.substr(each.find('.') + 1));
  });
  if (form == kForms.end()) d.refuse_form();
  take_reduction(d);
  d.operands(1);
  make_collective(d, kReduction + (form - kForms.begin()), finish_reduction);
}

void decode_election(PtxDecoder& d) {
  if (d.peek().kind != PtxExpression::Kind::kPair) d.refuse("elect.sync has two results, as in _|p");
  d.destination_pair(ptx_type("b32"));
  make_collective(d, kElection, finish_election);
}

void decode_active_mask(PtxDecoder& d) {
  d.destination(d.take_type("b32"));
  d.op.effect = PtxEffect::kUnpredictable;
  d.op.run = [](const PtxOp& op, PtxContext& context) {
    RegisterRow row;
    row.fill(context.lanes);
    context.write_row(op.destinations[0].index, row);
  };
}

constexpr auto kCollectiveInstructions = std::to_array<PtxInstruction>({
    {"shfl", decode_shuffle},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_reduction},
    {"elect", decode_election},
    {"activemask", decode_active_mask},
});

}  // namespace

std::span<const PtxInstruction> collective_instructions() { return kCollectiveInstructions; }

}  // namespace cbar
