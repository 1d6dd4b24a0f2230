#include "tb/env/rtl/rtl_engine.h"

#include <fmt/core.h>

#include <array>

#include "tb/env/rtl/rtl_build.h"

namespace cbar {
namespace {

struct SizeRule {
  unsigned HardwareSizes::*size;
  const char* meaning;
  const char* option;
  bool parts_allow_fewer;  // Because nothing that the hardware does depends on the size.
};

constexpr std::array kSizeRules = {
    SizeRule{&HardwareSizes::lanes, "lanes a warp", "CBAR_RTL_LANES", false},
    SizeRule{&HardwareSizes::warps, "warps an SM", "CBAR_RTL_WARPS", true},
    SizeRule{&HardwareSizes::slots, "blocks an SM", "CBAR_RTL_SLOTS", true},
    SizeRule{&HardwareSizes::block_warps, "warps in the largest block", "CBAR_RTL_BLOCK_WARPS", false},
};

void require_size(const SizeRule& rule, const HardwareSizes& sizes, bool assembled) {
  const unsigned wanted = sizes.*rule.size;
  const unsigned built = kBuiltSizes.*rule.size;
  if (wanted == built || (wanted < built && rule.parts_allow_fewer && !assembled)) return;
  throw std::invalid_argument(fmt::format("the RTL was built for {} {}, not {}; build it with the CMake option -D{}={}",
                                          built, rule.meaning, wanted, rule.option, wanted));
}

void require_feature(bool wanted, bool built, const char* feature, const char* remedy) {
  if (wanted && !built) throw std::invalid_argument(fmt::format("the RTL was built without {}; {}", feature, remedy));
}

}  // namespace

void require_rtl_sizes(const HardwareSizes& sizes, bool assembled) {
  if (sizes.links == 0 || sizes.links > kMaxLinks) {
    throw std::invalid_argument(fmt::format("an interconnect joins 1 to {} SMs, not {}", kMaxLinks, sizes.links));
  }
  for (const SizeRule& rule : kSizeRules) require_size(rule, sizes, assembled);
  if (!assembled) return;
  if (sizes.links != sizes.sms) {
    throw std::invalid_argument(
        fmt::format("the assembled RTL top has one interconnect with a link for each SM, not {} links for {} SMs",
                    sizes.links, sizes.sms));
  }
  require_size({&HardwareSizes::sms, "SMs in its top", "CBAR_RTL_TOP_SMS", false}, sizes, true);
}

HardwareSizes built_rtl_sizes(bool assembled) {
  HardwareSizes sizes = kBuiltSizes;
  if (!assembled) sizes.sms = sizes.links = kMaxLinks;
  return sizes;
}

std::unique_ptr<Engine> make_rtl_engine(const HardwareSizes& sizes, const RtlOptions& options) {
  require_rtl_sizes(sizes, options.assembled);
  require_feature(!options.trace_file.empty(), kBuiltFeatures.trace, "tracing of its internal signals",
                  "build it with the CMake option -DCBAR_RTL_TRACE=ON");
  require_feature(!options.coverage_file.empty(), kBuiltFeatures.coverage, "coverage",
                  "build it with the CMake option -DCBAR_RTL_COVERAGE=ON");
  if constexpr (kBuiltFeatures.assembled) {
    if (options.assembled) return make_top_engine(sizes, options);
  }
  if constexpr (kBuiltFeatures.parts) {
    if (!options.assembled) return make_parts_engine(sizes, options);
  }
  throw std::invalid_argument(fmt::format("this variant of the RTL was built with {}",
                                          options.assembled ? "ONLY_PARTS, and has no top" : "ONLY_TOP"));
}

}  // namespace cbar
