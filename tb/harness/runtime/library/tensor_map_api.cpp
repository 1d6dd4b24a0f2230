// The driver's calls that write tensor maps.
#include "tb/harness/ptx/tensor_map.h"
#include "tb/harness/runtime/library/client.h"

namespace cbar::cuda {
namespace {

struct Element {
  std::uint32_t number;  // in a map
  unsigned bytes;
  bool is_float;
};

// By CUtensorMapDataType.
constexpr auto kElements = std::to_array<Element>({{0, 1, false},
                                                   {1, 2, false},
                                                   {2, 4, false},
                                                   {3, 4, false},
                                                   {4, 8, false},
                                                   {5, 8, false},
                                                   {6, 2, true},
                                                   {7, 4, true},
                                                   {9, 8, true},
                                                   {10, 2, true},
                                                   {8, 4, true},
                                                   {11, 4, true},
                                                   {12, 4, true}});

constexpr std::uint64_t kLongestStride = (std::uint64_t{1} << 40) - 1;
constexpr std::uint64_t kLargestBoxBytes = 228 << 10;
constexpr unsigned kWidestSwizzle = 3;

bool can_hold(const TensorMap* map, std::uint64_t address) {
  return map != nullptr && address_of(map) % TensorMap::kAlignment == 0 && address % kChunkBytes == 0;
}

}  // namespace

extern "C" {

Error cuTensorMapEncodeTiled(TensorMap* result, unsigned type, unsigned rank, std::uint64_t address,
                             const std::uint64_t* sizes, const std::uint64_t* strides, const std::uint32_t* box,
                             const std::uint32_t* steps, unsigned interleave, unsigned swizzle, unsigned /*promotion*/,
                             unsigned fill) {
  if (interleave != 0)
    refuse("cbar lacks interleaved tensors; give cuTensorMapEncodeTiled CU_TENSOR_MAP_INTERLEAVE_NONE");
  const bool has_lists = sizes != nullptr && box != nullptr && steps != nullptr && (strides != nullptr || rank == 1);
  if (!can_hold(result, address) || !has_lists || type >= kElements.size() || rank - 1 >= TensorMap::kMostDimensions ||
      swizzle > kWidestSwizzle) {
    return Error::kInvalidValue;
  }
  const Element element = kElements[type];
  TensorMap map{.address = address,
                .last_dimension = rank - 1,
                .element = element.number,
                .swizzle = swizzle,
                .fills_with_nan = fill};
  const std::uint64_t row_bytes = std::uint64_t{box[0]} * element.bytes;
  std::uint64_t box_bytes = element.bytes;
  for (unsigned i = 0; i < rank; ++i) {
    if (sizes[i] - 1 > UINT32_MAX || box[i] - 1 >= TensorMap::kLargestBox || steps[i] - 1 >= TensorMap::kLargestStep)
      return Error::kInvalidValue;
    if (i > 0 && (strides[i - 1] % kChunkBytes != 0 || strides[i - 1] > kLongestStride)) return Error::kInvalidValue;
    if (i > 0) map.strides[i - 1] = strides[i - 1];
    map.last_index[i] = sizes[i] - 1;
    map.box[i] = box[i];
    map.steps[i] = steps[i];
    box_bytes *= (box[i] - 1) / steps[i] + 1;
  }
  const bool fits = row_bytes % kChunkBytes == 0 && (swizzle == 0 || row_bytes <= kChunkBytes << swizzle) &&
                    box_bytes <= kLargestBoxBytes;
  return fits && fill <= (element.is_float ? 1U : 0U) ? give(result, map) : Error::kInvalidValue;
}

Error cuTensorMapReplaceAddress(TensorMap* map, std::uint64_t address) {
  return can_hold(map, address) ? give(&map->address, address) : Error::kInvalidValue;
}

}  // extern "C"

}  // namespace cbar::cuda
