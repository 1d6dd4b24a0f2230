// Tensor copies, and the instructions that change a tensor map. A tensor copy becomes one copy for each chunk of its
// box.
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/matrix.h"
#include "tb/harness/ptx/isa/memory.h"
#include "tb/harness/ptx/tensor_map.h"

namespace cbar {
namespace {

enum TensorAddressRole : std::uint8_t { kBox, kMap, kTensorBarrier };
constexpr std::uint32_t kBoxAlignment = 128;
constexpr std::uint16_t kOutOfBoundsNan = 0x7FF7;  // repeated, it is a NaN of every type

// The types that each reduction allows, in the order of take_reduction.
constexpr auto kReducedTypes = std::to_array<std::string_view>(
    {"u32 s32 u64 f16 bf16 f32 f64 tf32", "u32 s32 u64 s64", "u32 s32 u64 s64", "u32 s32 u64 s64", "u32", "u32",
     "u32 s32 u64 s64 f16 bf16", "u32 s32 u64 s64 f16 bf16"});

// One lane's copy. The sources are its coordinates and, for a multicast, the mask of ranks.
class TensorCopy {
 public:
  TensorCopy(const PtxOp& op, PtxContext& context, unsigned lane)
      : op_(op), context_(context), lane_(lane), dimensions_(op.immediate), stores_(op.flags.bulk) {
    const PtxAccess access{MemoryUse::kLoad, sizeof map_, TensorMap::kAlignment};
    std::memcpy(&map_, locate(context, op.addresses[kMap], lane, access).host, sizeof map_);
    check_map();
    for (unsigned i = 0; i < dimensions_; ++i) {
      corner_[i] = static_cast<std::int32_t>(context.read32(op.sources[i], lane));
      require(!stores_ || corner_[i] >= 0, "a tensor store cannot start at the coordinate {}", corner_[i]);
      if (i > 0) rows_ *= rows_along(i);
    }
    require(corner_[0] * type_->bytes() % kChunkBytes == 0,
            "a box starts at element {} of its rows, which is not at a multiple of 16 bytes", corner_[0]);
    span_ = kChunkBytes << map_.swizzle;
    pitch_ = map_.swizzle != 0 ? span_ : row_bytes_;
    require(row_bytes_ <= pitch_, "the box has rows of {} bytes, and a swizzle of only {}", row_bytes_, span_);
  }

  void describe() {
    AsyncCopy copy{
        .pc = context_.out.pc, .lane = lane_, .completion = AsyncCopy::Completion::kBulkGroup, .element = type_};
    const auto bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(rows_ * pitch_, UINT32_MAX));
    const PtxAccess access{stores_ ? MemoryUse::kLoad : MemoryUse::kStore, bytes, kBoxAlignment};
    std::vector<PtxTarget> boxes;
    if (op_.source_count > dimensions_) {
      const PtxAddress& box = op_.addresses[kBox];
      const std::uint64_t offset = low_bits(context_.read(box.base, lane_) + box.offset, kRankShift);
      for_each_lane(low_bits(context_.read32(op_.sources[dimensions_], lane_), 16), [&](std::uint32_t rank) {
        boxes.push_back(locate(context_, PtxSpace::kCluster, rank << kRankShift | offset, lane_, access));
      });
    } else {
      boxes.push_back(locate_shared(context_, op_.addresses[kBox], lane_, access));
    }
    if (!stores_) {
      const PtxTarget barrier =
          locate_shared(context_, op_.addresses[kTensorBarrier], lane_, {MemoryUse::kMbarrier, 8, 1});
      require(op_.source_count > dimensions_ || barrier.rank == boxes[0].rank,
              "a tensor copy goes to rank {}, but its mbarrier is in rank {}", boxes.empty() ? 0 : boxes[0].rank,
              barrier.rank);
      copy.completion = AsyncCopy::Completion::kMbarrier;
      copy.mbarrier_offset = barrier.address;
      for (unsigned at = 0; map_.fills_with_nan != 0 && at < kChunkBytes; at += sizeof kOutOfBoundsNan) {
        std::memcpy(&copy.value[at], &kOutOfBoundsNan, sizeof kOutOfBoundsNan);
      }
    }
    for (std::uint32_t row = 0; row < rows_; ++row) describe_row(row, boxes, copy);
  }

 private:
  template <class... Values>
  void require(bool condition, fmt::format_string<Values...> message, Values&&... values) const {
    if (condition) return;
    throw ExecutionFault{.kind = ExecutionFault::Kind::kBadAddress,
                         .lanes = 1U << lane_,
                         .message = fmt::format(message, std::forward<Values>(values)...)};
  }

  void check_map() {
    bool valid = map_.element < TensorMap::kElements.size() && map_.swizzle <= 3 && map_.address % kChunkBytes == 0;
    for (unsigned i = 0; i <= std::min(map_.last_dimension, dimensions_ - 1); ++i) {
      valid &= map_.box[i] - 1 < TensorMap::kLargestBox && map_.steps[i] - 1 < TensorMap::kLargestStep;
      valid &= i == 0 || map_.strides[i - 1] % kChunkBytes == 0;
    }
    require(
        valid,
        "the tensor map is not valid; make it with cuTensorMapEncodeTiled under cbar exec, or with tensormap.replace");
    require(map_.interleave == 0, "cbar cannot copy an interleaved tensor");
    require(map_.last_dimension + 1 == dimensions_, "the copy has {} dimensions, but its tensor map has {}",
            dimensions_, map_.last_dimension + 1);
    type_ = &ptx_type(TensorMap::kElements[map_.element]);
    row_bytes_ = map_.box[0] * type_->bytes();
    require(row_bytes_ % kChunkBytes == 0, "the box has rows of {} bytes, which is not a multiple of 16", row_bytes_);
    if (!op_.flags.reduces) return;
    require(position_in(kReducedTypes[op_.mode], type_->name).has_value(),
            "this reduction cannot be made on a tensor of {}", type_->name);
    if (type_->name == "tf32") type_ = &ptx_type("f32");
  }

  std::uint32_t rows_along(unsigned dimension) const { return (map_.box[dimension] - 1) / map_.steps[dimension] + 1; }

  // Where a row of the box is in the tensor, less its first coordinate. Nothing if it is out of bounds.
  std::optional<std::uint64_t> find_row(std::uint32_t row) const {
    std::uint64_t address = map_.address;
    for (unsigned i = 1; i < dimensions_; row /= rows_along(i++)) {
      const std::int64_t at = corner_[i] + std::int64_t{row % rows_along(i)} * map_.steps[i];
      if (at < 0 || at > map_.last_index[i]) return std::nullopt;
      address += at * map_.strides[i - 1];
    }
    return address;
  }

  void describe_row(std::uint32_t row, const std::vector<PtxTarget>& boxes, AsyncCopy copy) {
    const std::optional<std::uint64_t> start = find_row(row);
    const std::int64_t tensor_row_bytes = (std::int64_t{map_.last_index[0]} + 1) * type_->bytes();
    for (std::uint32_t along = 0; along < row_bytes_; along += kChunkBytes) {
      const std::int64_t at = corner_[0] * type_->bytes() + along;
      copy.source_bytes = start && at >= 0 ? std::clamp<std::int64_t>(tensor_row_bytes - at, 0, kChunkBytes) : 0;
      if (stores_ && copy.source_bytes == 0) continue;
      const CopyAddress global{.address = copy.source_bytes != 0 ? start.value_or(0) + at : map_.address};
      // An H100 stores the whole of a chunk in which a row ends. Past an allocation, that does no harm.
      if (stores_ && context_.block.device->memory.find(global.address, kChunkBytes) != nullptr)
        copy.source_bytes = kChunkBytes;
      copy.bytes = stores_ ? copy.source_bytes : kChunkBytes;
      const PtxAccess access{stores_ ? MemoryUse::kStore : MemoryUse::kLoad, copy.source_bytes};
      if (access.bytes != 0) locate(context_, PtxSpace::kGlobal, global.address, lane_, access);
      for (const PtxTarget& box : boxes) {
        const CopyAddress shared{true, box.rank, swizzled(box.address + row * pitch_ + along, span_)};
        copy.to = stores_ ? global : shared;
        copy.from = stores_ ? shared : global;
        copy.mbarrier_rank = box.rank;
        context_.out.copies.push_back(copy);
      }
    }
  }

  const PtxOp& op_;
  PtxContext& context_;
  unsigned lane_;
  unsigned dimensions_;
  bool stores_;
  TensorMap map_;
  const PtxType* type_ = nullptr;
  std::array<std::int64_t, TensorMap::kMostDimensions> corner_{};
  std::uint64_t rows_ = 1;
  std::uint32_t row_bytes_ = 0;
  std::uint32_t span_ = 0;   // of the swizzle
  std::uint32_t pitch_ = 0;  // of rows in shared memory
};

void copy_tensor(const PtxOp& op, PtxContext& context) {
  context.out.copies.clear();
  for_each_lane(context.lanes, [&](unsigned lane) { TensorCopy(op, context, lane).describe(); });
}

// [map, {coordinates}]
void take_tensor(PtxDecoder& d) {
  const PtxExpression& brackets = d.next();
  const bool has_list = brackets.items.size() == 2 && brackets.items[1].kind == PtxExpression::Kind::kVector;
  if (brackets.kind != PtxExpression::Kind::kAddress || !has_list || brackets.items[1].items.size() != d.op.immediate) {
    d.refuse(fmt::format("the tensor must be given as its map and {} coordinates, such as [%rd1, {{%r1, %r2}}]",
                         d.op.immediate));
  }
  d.address(kMap, PtxSpace::kGeneric, brackets.items[0]);
  for (const PtxExpression& coordinate : brackets.items[1].items) d.add_source(d.value(coordinate, ptx_type("s32")));
}

// A field that tensormap.replace can set.
struct Field {
  std::string_view name;
  std::size_t offset;
  unsigned bytes;
  unsigned count = 1;  // more than one: an operand says which
  unsigned less = 0;   // it is stored as so much less
};

constexpr auto kFields = std::to_array<Field>({
    {"global_address", offsetof(TensorMap, address), 8},
    {"rank", offsetof(TensorMap, last_dimension), 4},
    {"box_dim", offsetof(TensorMap, box), 4, TensorMap::kMostDimensions},
    {"global_dim", offsetof(TensorMap, last_index), 4, TensorMap::kMostDimensions, 1},
    {"global_stride", offsetof(TensorMap, strides), 8, TensorMap::kMostDimensions - 1},
    {"element_stride", offsetof(TensorMap, steps), 4, TensorMap::kMostDimensions},
    {"elemtype", offsetof(TensorMap, element), 4},
    {"interleave_layout", offsetof(TensorMap, interleave), 4},
    {"swizzle_mode", offsetof(TensorMap, swizzle), 4},
    {"fill_mode", offsetof(TensorMap, fills_with_nan), 4},
});

void replace_field(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes, [&](unsigned lane) {
    const PtxTarget map =
        locate(context, op.addresses[0], lane, {MemoryUse::kStore, sizeof(TensorMap), TensorMap::kAlignment});
    const std::uint64_t value = context.read(op.sources[0], lane) - kFields[op.mode].less;
    std::memcpy(map.host + op.immediate, &value, kFields[op.mode].bytes);
    ++context.block.device->memory_changes;
  });
}

void decode_replace(PtxDecoder& d) {
  const auto* field = std::ranges::find_if(kFields, [&](const Field& each) { return d.take(each.name); });
  if (field == kFields.end()) d.refuse_form();
  d.required_choice("tile");
  d.required_choice("b1024");
  const std::optional<unsigned> space = d.choice("global shared shared::cta");
  d.address(0, !space ? PtxSpace::kGeneric : *space == 0 ? PtxSpace::kGlobal : PtxSpace::kShared);
  const std::uint64_t which = field->count > 1 ? d.literal() : 0;
  if (which >= field->count) d.refuse(fmt::format("a tensor map has only {} of .{}", field->count, field->name));
  d.source(d.take_type(field->bytes == 8 ? "b64" : "b32"));
  d.op.mode = field - kFields.begin();
  d.op.immediate = field->offset + which * field->bytes;
  d.op.run = replace_field;
  d.op.unit = InstructionClass::kSharedStore;
  d.op.effect = PtxEffect::kOther;
}

// Each lane moves one word.
void publish_map(const PtxOp& op, PtxContext& context) {
  require_whole_warp(context);
  constexpr std::uint32_t kWord = sizeof(TensorMap) / kPtxLanes;
  for_each_lane(context.lanes, [&](unsigned lane) {
    const auto word = [&](const PtxAddress& map, MemoryUse use) {
      const std::uint64_t address = context.read(map.base, lane) + map.offset + std::uint64_t{lane} * kWord;
      return locate(context, map.space, address, lane, {use, kWord, kWord}).host;
    };
    std::memcpy(word(op.addresses[0], MemoryUse::kStore), word(op.addresses[1], MemoryUse::kLoad), kWord);
  });
  ++context.block.device->memory_changes;
}

void decode_map(PtxDecoder& d) {
  if (d.required_choice("replace cp_fenceproxy") == 0) return decode_replace(d);
  for (const char* names : {"global", "shared::cta", "tensormap::generic", "release", "cta cluster gpu sys"})
    d.required_choice(names);
  d.address(0, PtxSpace::kGlobal);
  d.address(1, PtxSpace::kShared);
  if (d.literal() != sizeof(TensorMap)) d.refuse("tensormap.cp_fenceproxy copies 128 bytes");
  d.op.unit = InstructionClass::kGlobalStore;
  make_whole_warp(d, publish_map);
}

constexpr auto kTensorInstructions = std::to_array<PtxInstruction>({{"tensormap", decode_map}});

}  // namespace

void decode_tensor_copy(PtxDecoder& d) {
  enum { kGlobal, kCluster, kOwnBlock };
  constexpr std::string_view kSpaces = "global shared::cluster shared::cta";
  PtxOp& op = d.op;
  op.immediate = d.required_choice("1d 2d 3d 4d 5d") + 1;
  d.take("tile");
  if (d.take("prefetch")) {
    d.required_choice("L2");
    d.required_choice("global");
    take_tensor(d);
    op.run = [](const PtxOp&, PtxContext&) {};
  } else {
    const unsigned to = d.required_choice(kSpaces);
    op.flags.bulk = to == kGlobal;
    d.required_choice(op.flags.bulk ? "shared::cta" : "global");
    d.required_choice(op.flags.bulk ? "bulk_group" : "mbarrier::complete_tx::bytes");
    op.flags.reduces = op.flags.bulk && d.take("reduce");
    if (op.flags.reduces) op.mode = d.required_choice("add and or xor inc dec min max");
    const PtxSpace space = to == kCluster ? PtxSpace::kCluster : PtxSpace::kShared;
    if (op.flags.bulk) take_tensor(d);
    d.address(kBox, space);
    if (!op.flags.bulk) {
      take_tensor(d);
      d.address(kTensorBarrier, space);
    }
    if (to == kCluster && d.take("multicast::cluster")) d.source(ptx_type("b16"));
    op.run = copy_tensor;
    op.unit = InstructionClass::kAsyncCopy;
    op.request = StepKind::kCopy;
    op.effect = PtxEffect::kOther;
  }
  if (d.take("L2::cache_hint")) d.value(d.next(), ptx_type("b64"));
}

void round_tensor_elements(const PtxType& type, std::span<std::uint8_t> bytes) {
  if (type.format != kTensorFloat32) return;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint32_t)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &bytes[at], sizeof bits);
    bits = encode_float(decode_float(bits, kFloat32), kTensorFloat32) << (kFloat32.bits() - kTensorFloat32.bits());
    std::memcpy(&bytes[at], &bits, sizeof bits);
  }
}

std::span<const PtxInstruction> tensor_instructions() { return kTensorInstructions; }

}  // namespace cbar
