// The fixture of the register tests: an APB master beside the bench that plays the SMs, on each engine.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "sc_models/registers/register_info.h"
#include "tb/env/engines/engines.h"
#include "verif/hardware/rules/port_bench.h"

namespace cbar {

class RegisterTest : public testing::TestWithParam<EngineKind>, protected PortBench {
 protected:
  RegisterTest();

  static HardwareSizes sizes();

  // One transfer, after the hardware has settled. Returns what shows with `ready`.
  BusOutputs transfer(ApbRequest request);

  // These expect no bus error.
  std::uint32_t read(std::uint32_t offset);
  std::uint64_t read(RegisterField field);
  void write(std::uint32_t offset, std::uint32_t value);
  void write(RegisterField field, std::uint32_t value) { write(field.offset, field.place(value)); }

  void snapshot(unsigned sm, unsigned slot, unsigned cluster);

  // The checks that the generated tests are made of.
  void expect_value(std::uint32_t offset, std::uint32_t value);
  void expect_read_only(std::uint32_t offset);
  void expect_write_only(std::uint32_t offset);
  void expect_read_write(std::uint32_t offset, std::uint32_t bits);
  void expect_write_one_to_clear(std::uint32_t offset, std::uint32_t bits);

 private:
  void expect_partial_writes_refused(std::uint32_t offset);
  void set_every_status_bit();
};

}  // namespace cbar
