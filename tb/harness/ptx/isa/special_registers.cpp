// The special registers: a thread's place in the grid, the clocks, and the sizes of shared memory.
#include <algorithm>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/program.h"

namespace cbar {
namespace {

using Context = const PtxContext&;
using Value = std::uint64_t;

Dim3 combine(Dim3 a, Dim3 b, std::uint32_t (*operation)(std::uint32_t, std::uint32_t)) {
  return {operation(a.x, b.x), operation(a.y, b.y), operation(a.z, b.z)};
}

Dim3 in_clusters(Dim3 blocks, Context c) {
  return combine(blocks, c.block.launch->cluster, [](std::uint32_t a, std::uint32_t b) { return a / b; });
}

Dim3 within_cluster(Context c, unsigned /*lane*/) {
  return combine(c.block.id, c.block.launch->cluster, [](std::uint32_t a, std::uint32_t b) { return a % b; });
}

Dim3 thread_id(Context c, unsigned lane) {
  const Dim3& shape = c.block.launch->block;
  const std::uint32_t index = c.threads.warp * kPtxLanes + lane;
  if (index < shape.x) return {index, 0, 0};
  return {index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y};
}

struct VectorRegister {
  std::string_view name;
  Dim3 (*read)(Context, unsigned lane);
  bool per_lane = false;
};

constexpr auto kVectors = std::to_array<VectorRegister>({
    {"%tid", thread_id, true},
    {"%ntid", [](Context c, unsigned) { return c.block.launch->block; }},
    {"%ctaid", [](Context c, unsigned) { return c.block.id; }},
    {"%nctaid", [](Context c, unsigned) { return c.block.launch->grid; }},
    {"%clusterid", [](Context c, unsigned) { return in_clusters(c.block.id, c); }},
    {"%nclusterid", [](Context c, unsigned) { return in_clusters(c.block.launch->grid, c); }},
    {"%cluster_ctaid", within_cluster},
    {"%cluster_nctaid", [](Context c, unsigned) { return c.block.launch->cluster; }},
});

Value cycles(Context c, unsigned /*lane*/) { return c.now - c.block.clock_offset; }
Value nanoseconds(Context c, unsigned /*lane*/) { return c.now * 1000 / c.block.device->clock_mhz; }
Value lanes_below(unsigned lane) { return (Value{1} << lane) - 1; }

constexpr Value kReserved = KernelProgram::kReservedSharedBytes;
constexpr Value kTileWorkspaceBytes = 288;
constexpr Value kSharedGrain = 128;

Value all_shared(Context c, unsigned /*lane*/) { return c.block.cluster[c.block.rank].bytes.size(); }

template <Value Constant>
Value fixed(Context /*context*/, unsigned /*lane*/) {
  return Constant;
}

enum class Varies : std::uint8_t { kNever, kByLane, kWithTime, kWithPlacement };

struct ScalarRegister {
  std::string_view names;
  Value (*read)(Context, unsigned lane);
  Varies varies = Varies::kNever;
};

constexpr auto kScalars = std::to_array<ScalarRegister>({
    {"%laneid", [](Context, unsigned lane) -> Value { return lane; }, Varies::kByLane},
    {"%lanemask_eq", [](Context, unsigned lane) { return Value{1} << lane; }, Varies::kByLane},
    {"%lanemask_lt", [](Context, unsigned lane) { return lanes_below(lane); }, Varies::kByLane},
    {"%lanemask_le", [](Context, unsigned lane) { return lanes_below(lane + 1); }, Varies::kByLane},
    {"%lanemask_ge", [](Context, unsigned lane) { return ~lanes_below(lane); }, Varies::kByLane},
    {"%lanemask_gt", [](Context, unsigned lane) { return ~lanes_below(lane + 1); }, Varies::kByLane},
    {"%clock %clock64", cycles, Varies::kWithTime},
    {"%clock_hi", [](Context c, unsigned) { return cycles(c, 0) >> 32; }, Varies::kWithTime},
    {"%globaltimer %globaltimer_lo", nanoseconds, Varies::kWithTime},
    {"%globaltimer_hi", [](Context c, unsigned) { return nanoseconds(c, 0) >> 32; }, Varies::kWithTime},
    {"%warpid", [](Context c, unsigned) -> Value { return c.threads.warp; }},
    {"%nwarpid", [](Context c, unsigned) -> Value { return c.block.device->warps_per_sm; }},
    {"%smid", [](Context c, unsigned) -> Value { return c.block.sm; }, Varies::kWithPlacement},
    {"%nsmid", [](Context c, unsigned) -> Value { return c.block.device->sms; }},
    {"%gridid", [](Context c, unsigned) { return c.block.launch->grid_id; }},
    {"%cluster_ctarank", [](Context c, unsigned) -> Value { return c.block.rank; }},
    {"%cluster_nctarank", [](Context c, unsigned) { return c.block.launch->cluster.volume(); }},
    {"%is_explicit_cluster", [](Context c, unsigned) -> Value { return c.block.launch->explicit_cluster; }},
    {"%envreg1", [](Context c, unsigned) { return c.block.launch->grid_workspace >> 32; }},
    {"%envreg2", [](Context c, unsigned) { return low_bits(c.block.launch->grid_workspace, 32); }},
    {"%dynamic_smem_size", [](Context c, unsigned) -> Value { return c.block.launch->dynamic_shared_bytes; }},
    {"%total_smem_size", [](Context c, unsigned) { return align_to(all_shared(c, 0) - kReserved, kSharedGrain); }},
    {"%aggr_smem_size", all_shared},
    {"%reserved_smem_offset_end", fixed<kTileWorkspaceBytes>},
    {"%reserved_smem_offset_cap", fixed<kReserved>},
    // The GPU gives 0 in every block, which in a cluster is an address in rank 0.
    {"%reserved_smem_offset_begin %reserved_smem_offset_0 %reserved_smem_offset_1",
     [](Context c, unsigned) -> Value { return c.block.rank << kRankShift; }},
    {"%current_graph_exec", fixed<0>},
});

// The other environment registers and the performance counters read as zero.
bool is_unused_register(std::string_view name) {
  if (name.ends_with("_64")) name.remove_suffix(3);
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem != name && (stem == "%envreg" || stem == "%pm");
}

template <class Read>
void write_lanes(const PtxOp& op, PtxContext& context, bool per_lane, Read read) {
  const Value common = read(0);
  for_each_lane(context.lanes,
                [&](unsigned lane) { context.write(op.destinations[0], lane, per_lane ? read(lane) : common); });
}

void read_vector(const PtxOp& op, PtxContext& context) {
  const VectorRegister& special = kVectors[op.immediate];
  write_lanes(op, context, special.per_lane, [&](unsigned lane) {
    const Dim3 value = special.read(context, lane);
    return std::array{value.x, value.y, value.z, 0U}[op.mode];
  });
}

void read_scalar(const PtxOp& op, PtxContext& context) {
  const ScalarRegister& special = kScalars[op.immediate];
  write_lanes(op, context, special.varies == Varies::kByLane,
              [&](unsigned lane) { return special.read(context, lane); });
}

}  // namespace

bool make_special_register(PtxOp& op, std::string_view name) {
  const std::size_t dot = std::min(name.find('.'), name.size());
  const auto* vector =
      std::find_if(kVectors.begin(), kVectors.end(), [&](auto& v) { return v.name == name.substr(0, dot); });
  if (const auto part = position_in(".x .y .z .w", name.substr(dot)); part && vector != kVectors.end()) {
    op.run = read_vector;
    op.immediate = vector - kVectors.begin();
    op.mode = *part;
    return true;
  }
  const auto* scalar =
      std::find_if(kScalars.begin(), kScalars.end(), [&](auto& s) { return position_in(s.names, name); });
  if (scalar == kScalars.end()) return is_unused_register(name) && make_special_register(op, "%current_graph_exec");
  op.run = read_scalar;
  op.immediate = scalar - kScalars.begin();
  if (scalar->varies >= Varies::kWithTime) op.effect = PtxEffect::kUnpredictable;
  if (scalar->varies == Varies::kWithTime) op.unit = InstructionClass::kClock;
  return true;
}

}  // namespace cbar
