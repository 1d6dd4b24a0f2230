// What compilers make: fat binaries, cubins, C++ names and firmware. Firmware is not run, as it can write files.
#include "tb/apps/cosim/debug_info.h"
#include "tb/apps/cosim/firmware_image.h"
#include "tb/harness/ptx/syntax/syntax.h"
#include "tb/harness/runtime/fat_binary.h"
#include "tb/harness/runtime/refusal.h"
#include "verif/fuzz/target.h"

namespace cbar {
namespace {

void fuzz_firmware(const std::string& input) {
  const FirmwareImage firmware(input);
  const DebugInfo debug(input);
  std::vector<FirmwareSegment> segments = firmware.segments();
  PlainMemory memory;
  for (auto& [address, size, bytes] : segments) {
    memory.add({address, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()}});
  }
  Hart::Registers registers;
  registers.fill(firmware.entry());
  for (std::uint32_t offset = 2; offset < 4096; offset *= 2) {
    firmware.describe(firmware.entry() + offset);
    debug.source(firmware.entry() + offset);
    debug.callers(firmware.entry() + offset, registers, memory);
  }
}

}  // namespace

void fuzz(const std::string& input) {
  try_to<cuda::Unsupported>([&] { cuda::find_ptx(input); });
  demangle_ptx_name(input);
  fuzz_firmware(input);
}

}  // namespace cbar
