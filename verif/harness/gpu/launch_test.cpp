// Settings, the checks of a launch, and occupancy.
#include <gmock/gmock.h>

#include <functional>
#include <set>

#include "verif/harness/gpu/rig.h"

namespace cbar {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Settings, EveryPresetIsValidAndAnUnknownOneListsThem) {
  for (const GpuPreset& preset : gpu_presets()) EXPECT_NO_THROW(validate(gpu_preset(preset.name))) << preset.name;
  EXPECT_THAT([] { gpu_preset("h10"); }, ThrowsMessage<ConfigError>(HasSubstr("default, h100, fermi, quad")));
}

TEST(Settings, EachHasItsOwnKeyAndMemberAndIsRefusedByNameWhenTooLarge) {
  std::set<std::string> keys;
  for (const GpuSetting& setting : gpu_settings()) {
    const std::string key = std::string(setting.section) + "." + std::string(setting.name);
    EXPECT_TRUE(keys.insert(key).second) << key;
    GpuConfig config;
    config.*setting.value = ~0U;
    EXPECT_THAT([&] { validate(config); }, ThrowsMessage<ConfigError>(HasSubstr(key + " is 4294967295")));
  }
}

TEST(Settings, ABlockMustFitInAnSm) {
  EXPECT_THAT([] { validate({.sm_warps = 16}); },
              ThrowsMessage<ConfigError>(AllOf(HasSubstr("block.threads"), HasSubstr("sm.warps"))));
}

TEST(Settings, EachDeviceStartsOnItsOwnInterconnect) {
  const GpuConfig config{.devices = 2, .sms = 20};
  EXPECT_EQ(first_sm(config, 1), 32U);
  EXPECT_EQ(hardware_sizes(config).interconnects(), 4U);
}

TEST(Settings, AnEngineThatIsTooSmallIsRefused) {
  Rig rig(with_sms(2));
  EXPECT_THAT([&] { Gpu(*rig.engine, with_sms(3)); }, ThrowsMessage<ConfigError>(HasSubstr("need 3 SMs")));
}

TEST(Occupancy, FollowsTheScarcestResource) {
  struct Case {
    const char* preset;
    std::uint32_t threads, registers, shared, blocks;
    const char* limit;
  };
  Rig rig;
  LaunchRequest request = rig.request({"nap"});
  for (const Case& each : {Case{"fermi", 512, 0, 0, 3, "threads"},
                           {"fermi", 256, 0, 0, 6, "threads"},
                           {"fermi", 128, 0, 0, 8, "blocks"},
                           {"fermi", 256, 63, 0, 2, "registers"},
                           {"quad", 64, 0, 32 << 10, 2, "shared memory"},
                           {"default", 64, 0, 114 << 10, 1, "shared memory"},
                           {"default", 65, 0, 0, 21, "warps"}}) {
    request.block = {each.threads};
    request.registers = each.registers;
    request.dynamic_shared_bytes = each.shared;
    const Occupancy occupancy = plan_launch(gpu_preset(each.preset), request).occupancy;
    EXPECT_EQ(occupancy.blocks, each.blocks) << each.preset << " " << each.threads;
    EXPECT_EQ(occupancy.limit, each.limit) << each.preset << " " << each.threads;
  }
}

TEST(Launch, OneThatCannotRunIsRefusedWithTheCause) {
  using Change = std::function<void(LaunchRequest&)>;
  const std::vector<std::pair<Change, const char*>> cases = {
      {[](auto& r) {
         r.grid = {4, 0};
       },
       "the grid 4,0,1 is empty"},
      {[](auto& r) {
         r.grid = {1, 65536};
       },
       "the grid 1,65536,1 is too large"},
      {[](auto& r) { r.block = {1025}; }, "1025 threads is too large"},
      {[](auto& r) {
         r.block = {1U << 31, 1U << 31, 4};
       },
       "too large"},
      {[](auto& r) {
         r.block = {1, 1, 65};
       },
       "z can be at most 64"},
      {[](auto& r) { r.cluster = Dim3{3}; }, "the cluster 3 does not divide the grid 32"},
      {[](auto& r) { r.cluster = Dim3{32}; }, "the limit is 16"},
      {[](auto& r) { r.cluster = Dim3{4}, r.group = 3; }, "groups of 3 blocks do not divide a cluster of 4"},
      {[](auto& r) { r.cluster = Dim3{8}; }, "a cluster of 8 blocks cannot be resident"},
      {[](auto& r) { r.registers = 65; }, "need 66560 registers"},
      {[](auto& r) { r.dynamic_shared_bytes = ~0U; }, "dynamic shared memory"},
      {[](auto& r) { r.cooperative = true; }, "the device holds 4"},
      {[](auto& r) { r.device = 1; }, "no device 1"},
      {[](auto& r) { r.after = LaunchId{0}; }, "comes before it"},
      {[](auto& r) { r.parameters.pop_back(); }, "12 bytes of parameters"}};
  Rig rig(with_sms(2));
  const LaunchRequest good = rig.request({.name = "nap", .grid = 32, .block = 1024});
  for (const auto& each : cases) {
    LaunchRequest request = good;
    each.first(request);
    EXPECT_THAT([&] { rig.gpu.submit(request); }, ThrowsMessage<LaunchError>(HasSubstr(each.second)));
  }
  EXPECT_EQ(rig.gpu.launch_count(), 0U);
}

TEST(Launch, TheKernelSuppliesItsClusterShapeAndRefusesAnother) {
  Rig rig;
  LaunchRequest request = rig.request(corpus_kernel("cluster", {"fixed_shape"}));
  request.grid = {4, 2};
  EXPECT_EQ(plan_launch({}, request).cluster, (Dim3{2, 2}));
  request.cluster = Dim3{4};
  EXPECT_THAT([&] { plan_launch({}, request); }, ThrowsMessage<LaunchError>(HasSubstr(".reqnctapercluster")));
}

}  // namespace
}  // namespace cbar
