#include "tb/apps/cosim/hart.h"

#include <unicorn/unicorn.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace cbar {
namespace {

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
  const auto on_exception = [](uc_engine* engine, std::uint32_t /*code*/, void* hart) {
    static_cast<Hart*>(hart)->illegal_ = true;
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

std::optional<Trap> Hart::run(std::uint32_t pc) {
  const uc_err error = uc_emu_start(engine_.get(), pc, 0, 0, 0);
  if (error == UC_ERR_FETCH_PROT || error == UC_ERR_FETCH_UNMAPPED) return Trap{TrapCause::kFetchFault, fetch_address_};
  if (std::exchange(illegal_, false) || error == UC_ERR_INSN_INVALID) return Trap{TrapCause::kIllegalInstruction};
  check(error);
  return std::nullopt;
}

void Hart::forget_code(std::uint32_t address, std::uint32_t bytes) {
  if (bytes > 0) check(uc_ctl_remove_cache(engine_.get(), std::uint64_t{address}, std::uint64_t{address} + bytes));
}

std::uint32_t Hart::get_register(unsigned number) const {
  std::uint32_t value = 0;
  if (number != 0) uc_reg_read(engine_.get(), UC_RISCV_REG_X0 + number, &value);
  return value;
}

Hart::Registers Hart::registers() const {
  Registers values{};
  for (unsigned number = 1; number < values.size(); ++number) values[number] = get_register(number);
  return values;
}

void Hart::set_register(unsigned number, std::uint32_t value) {
  if (number != 0) uc_reg_write(engine_.get(), UC_RISCV_REG_X0 + number, &value);
}

}  // namespace cbar
