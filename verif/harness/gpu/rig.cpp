#include "verif/harness/gpu/rig.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/simulate.h"

namespace cbar {
namespace {

std::string in_verif(const std::string& path) { return CBAR_SOURCE_DIR "/verif/" + path; }

}  // namespace

TestKernel corpus_kernel(const std::string& file, TestKernel kernel) {
  kernel.file = "silicon/ptx/" + file;
  return kernel;
}

Words recorded(const std::string& name) {
  std::ifstream file(in_verif("silicon/expected/" + name + ".bin"), std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  if (bytes.empty()) throw std::runtime_error("nothing is recorded for " + name);
  Words words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

GpuConfig with_sms(unsigned sms) { return {.sms = sms}; }

Rig::Rig(const GpuConfig& config, GpuOptions options)
    : Rig(make_model_engine(hardware_sizes(config), false), config, std::move(options)) {}

Rig::Rig(std::unique_ptr<Engine> barriers, const GpuConfig& config, GpuOptions options)
    : engine(std::move(barriers)), gpu(*engine, config, std::move(options)) {}

LaunchRequest Rig::request(const TestKernel& kernel) {
  GlobalMemory& memory = gpu.memory();
  if (memory.named(kernel.buffer) == nullptr) memory.allocate(kernel.buffer, kBufferWords * sizeof(std::uint32_t));
  const std::uint64_t address = memory.named(kernel.buffer)->address;
  std::vector<std::uint8_t> parameters(sizeof address + sizeof kernel.n);
  std::memcpy(parameters.data(), &address, sizeof address);
  std::memcpy(&parameters[sizeof address], &kernel.n, sizeof kernel.n);

  const PtxModule module = PtxModule::load(in_verif(kernel.file + ".ptx"));
  LaunchRequest request{.program = KernelProgram(module, module.kernel(kernel.name), memory),
                        .grid = {kernel.grid},
                        .block = {kernel.block},
                        .parameters = parameters};
  if (kernel.cluster != 0) request.cluster = Dim3{kernel.cluster};
  return request;
}

GpuStop Rig::run(Cycle until) {
  GpuStop stop{};
  simulate([&] { stop = gpu.run(until); });
  return stop;
}

GpuStop Rig::advance(Cycle until) {
  GpuStop stop{};
  simulate([&] { stop = gpu.advance(until); });
  return stop;
}

GpuStop Rig::run(const TestKernel& kernel) {
  submit(kernel);
  return run();
}

Words Rig::words(std::size_t count, const std::string& buffer) const {
  Words words(count);
  std::memcpy(words.data(), gpu.memory().named(buffer)->bytes.data(), count * sizeof(std::uint32_t));
  return words;
}

bool Rig::wrote_as_recorded(const std::string& name, const std::string& buffer) const {
  const Words expected = recorded(name);
  return words(expected.size(), buffer) == expected;
}

void StayLog::block_placed(const BlockRun& block, Cycle now) {
  stays.push_back({block.cluster->launch->id, block.environment.id.x, block.sm, block.slot, now});
}

void StayLog::block_left(const BlockRun& block, bool preempted, Cycle now) {
  Stay& stay = *std::find_if(stays.rbegin(), stays.rend(),
                             [&](const Stay& each) { return each.sm == block.sm && each.slot == block.slot; });
  stay.to = now;
  stay.preempted = preempted;
  stay.had_copies = !block.copies.empty();
}

unsigned StayLog::resident_at(Cycle cycle) const {
  return std::count_if(stays.begin(), stays.end(),
                       [&](const Stay& stay) { return stay.from <= cycle && cycle < stay.to; });
}

}  // namespace cbar
