#include "tb/apps/cosim/hart.h"

#include <unicorn/unicorn.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace cbar {
namespace {

// In the order of HartCsr.
constexpr std::array kCsrIds = {UC_RISCV_REG_MSTATUS, UC_RISCV_REG_MIE,    UC_RISCV_REG_MTVEC,
                                UC_RISCV_REG_MEPC,    UC_RISCV_REG_MCAUSE, UC_RISCV_REG_MTVAL};

void check(uc_err error) {
  if (error != UC_ERR_OK) throw std::logic_error(std::string("Unicorn: ") + uc_strerror(error));
}

template <class Callback>
void add_hook(uc_engine* engine, int type, Callback* callback, void* context) {
  uc_hook hook = 0;
  // A range that ends before it begins stands for all addresses.
  check(uc_hook_add(engine, &hook, type, reinterpret_cast<void*>(callback), context, 1, 0));
}

}  // namespace

Hart::Hart(HartHost& host) : host_(host), engine_(nullptr, [](uc_engine* engine) { uc_close(engine); }) {
  uc_engine* engine = nullptr;
  check(uc_open(UC_ARCH_RISCV, UC_MODE_RISCV32, &engine));
  engine_.reset(engine);
  check(uc_ctl_set_cpu_model(engine, UC_CPU_RISCV32_SIFIVE_E31));
  // With a list of exits that is empty, no address ends a run.
  check(uc_ctl_exits_enable(engine));

  const auto on_code = [](uc_engine* engine, std::uint64_t pc, std::uint32_t /*size*/, void* host) {
    if (!static_cast<HartHost*>(host)->step(pc)) uc_emu_stop(engine);
  };
  const auto on_exception = [](uc_engine* engine, std::uint32_t code, void* hart) {
    static_cast<Hart*>(hart)->exception_ = code;
    uc_emu_stop(engine);
  };
  const auto on_bad_fetch = [](uc_engine*, uc_mem_type, std::uint64_t address, int, std::int64_t, void* hart) {
    static_cast<Hart*>(hart)->fetch_address_ = address;
    return false;
  };
  add_hook(engine, UC_HOOK_CODE, +on_code, &host_);
  add_hook(engine, UC_HOOK_INTR, +on_exception, this);
  add_hook(engine, UC_HOOK_MEM_FETCH_INVALID, +on_bad_fetch, this);
}

void Hart::map_memory(std::uint32_t address, std::span<std::uint8_t> bytes) {
  check(uc_mem_map_ptr(engine_.get(), address, bytes.size(), UC_PROT_ALL, bytes.data()));
}

void Hart::map_bus(std::uint32_t address, std::uint64_t size) {
  const auto load = [](uc_engine*, std::uint64_t offset, unsigned bytes, void* context) -> std::uint64_t {
    const Window& window = *static_cast<Window*>(context);
    return window.host->access(false, window.base + offset, bytes, 0);
  };
  const auto store = [](uc_engine*, std::uint64_t offset, unsigned bytes, std::uint64_t value, void* context) {
    const Window& window = *static_cast<Window*>(context);
    window.host->access(true, window.base + offset, bytes, value);
  };
  Window& window = windows_.emplace_back(Window{&host_, address});
  check(uc_mmio_map(engine_.get(), address, size, load, &window, store, &window));
}

std::optional<std::uint32_t> Hart::run(std::uint32_t pc) {
  const uc_err error = uc_emu_start(engine_.get(), pc, 0, 0, 0);
  if (error == UC_ERR_FETCH_PROT || error == UC_ERR_FETCH_UNMAPPED) return kFetchFault;
  if (error == UC_ERR_INSN_INVALID) return kIllegalInstruction;
  check(error);
  return std::exchange(exception_, std::nullopt);
}

std::uint32_t Hart::read(int id) const {
  std::uint32_t value = 0;
  uc_reg_read(engine_.get(), id, &value);
  return value;
}

std::uint32_t Hart::fetch_address() const { return fetch_address_; }
std::uint32_t Hart::csr(HartCsr name) const { return read(kCsrIds[static_cast<unsigned>(name)]); }

void Hart::set_csr(HartCsr name, std::uint32_t value) {
  uc_reg_write(engine_.get(), kCsrIds[static_cast<unsigned>(name)], &value);
}

Hart::Registers Hart::registers() const {
  Registers values{};
  for (unsigned number = 1; number < values.size(); ++number) values[number] = read(UC_RISCV_REG_X0 + number);
  return values;
}

void Hart::set_register(unsigned number, std::uint32_t value) {
  if (number != 0) uc_reg_write(engine_.get(), UC_RISCV_REG_X0 + number, &value);
}

}  // namespace cbar
