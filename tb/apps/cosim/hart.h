// One RV32IMAC hart in machine mode, on the Unicorn emulator. No other file sees Unicorn.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>

struct uc_struct;

namespace cbar {

enum class HartCsr : std::uint8_t { kMstatus, kMie, kMtvec, kMepc, kMcause, kMtval };

// What a running hart calls. None of these may throw, because Unicorn is C.
class HartHost {
 public:
  virtual ~HartHost() = default;

  // Comes before each instruction. False stops the hart in front of it.
  virtual bool step(std::uint32_t pc) = 0;

  // A load or a store outside plain memory.
  virtual std::uint32_t access(bool write, std::uint32_t address, unsigned bytes, std::uint32_t value) = 0;
};

class Hart {
 public:
  using Registers = std::array<std::uint32_t, 32>;

  // The exception codes of mcause.
  static constexpr std::uint32_t kFetchFault = 1;
  static constexpr std::uint32_t kIllegalInstruction = 2;
  static constexpr std::uint32_t kBreakpoint = 3;
  static constexpr std::uint32_t kMisalignedLoad = 4;
  static constexpr std::uint32_t kLoadFault = 5;
  static constexpr std::uint32_t kStoreFault = 7;
  static constexpr std::uint32_t kEnvironmentCall = 11;

  explicit Hart(HartHost& host);
  Hart(const Hart&) = delete;
  Hart& operator=(const Hart&) = delete;

  // Both take whole pages of 4 KiB.
  void map_memory(std::uint32_t address, std::span<std::uint8_t> bytes);
  void map_bus(std::uint32_t address, std::uint64_t size);

  // Runs until the host stops it, or to an exception, whose code it returns without entering the handler.
  std::optional<std::uint32_t> run(std::uint32_t pc);

  std::uint32_t fetch_address() const;  // After kFetchFault.
  std::uint32_t csr(HartCsr name) const;
  void set_csr(HartCsr name, std::uint32_t value);
  Registers registers() const;
  void set_register(unsigned number, std::uint32_t value);

 private:
  struct Window {
    HartHost* host;
    std::uint32_t base;
  };

  std::uint32_t read(int id) const;

  HartHost& host_;
  std::unique_ptr<uc_struct, void (*)(uc_struct*)> engine_;
  std::deque<Window> windows_;
  std::optional<std::uint32_t> exception_;
  std::uint32_t fetch_address_ = 0;
};

}  // namespace cbar
