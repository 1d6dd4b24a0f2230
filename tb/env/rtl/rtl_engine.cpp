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

void require_setting(std::uint64_t wanted, std::uint64_t built, const char* name, const std::string& remedy) {
  if (wanted == built) return;
  throw std::invalid_argument(
      fmt::format("the RTL was built with another setting of {}; build it with the CMake option {}", name, remedy));
}

void require_options(const HardwareSizes& sizes, bool assembled) {
  const HardwareOptions& wanted = sizes.options;
  const HardwareOptions& built = kBuiltSizes.options;
  std::string without;
  for (const auto& [name, member] : kOptionSwitches) {
    if (!(wanted.*member)) without += (without.empty() ? "" : ";") + std::string(name);
  }
  for (const auto& [name, member] : kOptionSwitches) {
    require_setting(wanted.*member, built.*member, name, fmt::format("-DCBAR_RTL_WITHOUT='{}'", without));
  }
  require_setting(wanted.queue_depth, built.queue_depth, "queue_depth",
                  fmt::format("-DCBAR_RTL_QUEUE_DEPTH={}", wanted.queue_depth));
  require_setting(wanted.sync_masks, built.sync_masks, "sync_masks",
                  fmt::format("-DCBAR_RTL_SYNC_MASKS={}", wanted.sync_masks));
  if (!assembled) return;
  require_setting(sizes.up_stages.digits, kBuiltSizes.up_stages.digits, "up_stages in its top",
                  fmt::format("-DCBAR_RTL_UP_STAGES={:x}", sizes.up_stages.digits));
  require_setting(sizes.down_stages.digits, kBuiltSizes.down_stages.digits, "down_stages in its top",
                  fmt::format("-DCBAR_RTL_DOWN_STAGES={:x}", sizes.down_stages.digits));
}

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
  require_options(sizes, assembled);
  if (!assembled) return;
  if (sizes.links != sizes.sms) {
    throw std::invalid_argument(
        fmt::format("the assembled RTL top has one interconnect with a link for each SM, not {} links for {} SMs",
                    sizes.links, sizes.sms));
  }
  if (kBuiltFeatures.full_top && sizes.sms == kMaxLinks) return;
  require_size({&HardwareSizes::sms, "SMs in its top", "CBAR_RTL_TOP_SMS", false}, sizes, true);
}

HardwareSizes built_rtl_sizes(bool assembled) {
  HardwareSizes sizes = kBuiltSizes;
  if (assembled) return sizes;
  sizes.sms = sizes.links = kMaxLinks;
  sizes.up_stages = sizes.down_stages = {};
  return sizes;
}

RtlFeatures built_rtl_features() { return kBuiltFeatures; }

std::optional<HardwareSizes> built_full_top() {
  HardwareSizes sizes = kBuiltSizes;
  sizes.sms = sizes.links = kMaxLinks;
  return kBuiltFeatures.full_top ? std::optional(sizes) : std::nullopt;
}

std::unique_ptr<Engine> make_rtl_engine(const HardwareSizes& sizes, const RtlOptions& options) {
  require_rtl_sizes(sizes, options.assembled);
  require_feature(!options.trace_file.empty(), kBuiltFeatures.trace, "tracing of its internal signals",
                  "build it with the CMake option -DCBAR_RTL_TRACE=ON");
  require_feature(!options.coverage_file.empty(), kBuiltFeatures.coverage, "coverage",
                  "build it with the CMake option -DCBAR_RTL_COVERAGE=ON");
  if constexpr (kBuiltFeatures.full_top) {
    if (options.assembled && sizes.sms == kMaxLinks) return make_full_top_engine(sizes, options);
  }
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
