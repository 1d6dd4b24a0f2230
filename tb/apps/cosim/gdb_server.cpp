#include "tb/apps/cosim/gdb_server.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace cbar {
namespace {

// GDB's numbers: the 32 integer registers, the PC, and the CSRs after those of floating point.
constexpr unsigned kPc = 32, kFirstCsr = 65;

constexpr std::array kRegisterNames = {"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "fp", "s1", "a0",
                                       "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                                       "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6", "pc"};
constexpr std::array<std::pair<const char*, unsigned>, 16> kCsrNames = {{{"mstatus", 0x300},
                                                                         {"misa", 0x301},
                                                                         {"mie", 0x304},
                                                                         {"mtvec", 0x305},
                                                                         {"mscratch", 0x340},
                                                                         {"mepc", 0x341},
                                                                         {"mcause", 0x342},
                                                                         {"mtval", 0x343},
                                                                         {"mip", 0x344},
                                                                         {"mcycle", 0xb00},
                                                                         {"minstret", 0xb02},
                                                                         {"mcycleh", 0xb80},
                                                                         {"minstreth", 0xb82},
                                                                         {"time", 0xc01},
                                                                         {"timeh", 0xc81},
                                                                         {"mhartid", 0xf14}}};

constexpr std::array kWatchNames = {"watch", "rwatch", "awatch"};
constexpr const char *kInterrupted = "T02", *kTrapped = "T05", *kAborted = "T06", *kFaulted = "T0b";
constexpr const char* kError = "E01";

struct BadPacket : std::exception {};

std::string target_description() {
  std::string xml = "<target version='1.0'><architecture>riscv:rv32</architecture><osabi>none</osabi>";
  xml += "<feature name='org.gnu.gdb.riscv.cpu'>";
  for (const char* name : kRegisterNames) xml += fmt::format("<reg name='{}' bitsize='32'/>", name);
  xml += "</feature><feature name='org.gnu.gdb.riscv.csr'>";
  for (const auto& [name, number] : kCsrNames) {
    xml += fmt::format("<reg name='{}' bitsize='32' regnum='{}' save-restore='no'/>", name, kFirstCsr + number);
  }
  return xml + "</feature></target>";
}

// Takes a number, and the separator after it, off the front.
std::uint32_t take_number(std::string_view& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, 16);
  if (error != std::errc{}) throw BadPacket{};
  text.remove_prefix(std::min<std::size_t>(end - text.begin() + 1, text.size()));
  return number;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has = text.starts_with(prefix);
  if (has) text.remove_prefix(prefix.size());
  return has;
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const unsigned char byte : bytes) hex += fmt::format("{:02x}", byte);
  return hex;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  if (hex.size() % 2 != 0 || hex.find_first_not_of("0123456789abcdefABCDEF") != hex.npos) throw BadPacket{};
  for (; !hex.empty(); hex.remove_prefix(2)) {
    std::string_view pair = hex.substr(0, 2);
    bytes.push_back(static_cast<char>(take_number(pair)));
  }
  return bytes;
}

const char* result(bool done) { return done ? "OK" : kError; }

}  // namespace

GdbServer::GdbServer(GdbConnection& connection, Processor& processor, CosimEnd& end, Monitor monitor)
    : connection_(connection), processor_(processor), end_(end), monitor_(std::move(monitor)), stop_(kTrapped) {
  processor.debugger = this;
  processor.observers.push_back(&points_);
}

void GdbServer::finish(const CosimOutcome& outcome, int exit_status) {
  const bool failed = outcome.status != RunStatus::kSuccess && outcome.status != RunStatus::kInterrupted;
  if (attached_ && failed && outcome.kind != "firmware_exit") {
    print(fmt::format("error[{}]: {}\n", outcome.kind, outcome.message));
    stop_ = outcome.kind == "firmware_trap" ? kFaulted : kAborted;
    serve();
  }
  if (!attached_) return;
  connection_.send(fmt::format("W{:02x}", exit_status));
  connection_.receive();  // The debugger acknowledges that, and then hangs up.
}

bool GdbServer::wants_attention() {
  if (stop_.empty() && connection_.wants_attention()) stop_ = kInterrupted;
  return !stop_.empty();
}

bool GdbServer::stops_before(std::uint32_t pc, Instruction instruction) {
  if (!stop_.empty()) return true;
  const std::optional<DebugStop> stop = points_.check(pc, instruction);
  if (!stop) return false;
  stop_ = kTrapped;
  if (stop->watch) stop_ += fmt::format("{}:{:x};", kWatchNames[index(stop->watch->kind)], stop->watch->address);
  return true;
}

bool GdbServer::stops_asleep() { return !stop_.empty(); }

void GdbServer::serve() {
  std::fflush(stdout);
  if (std::exchange(awaited_, false)) connection_.send(stop_);
  for (Reply reply = ""; reply;) {
    const std::optional<std::string> packet = connection_.receive();
    try {
      reply = packet ? answer(*packet) : leave(true);
    } catch (const BadPacket&) {
      reply = kError;
    }
    if (reply) connection_.send(*reply);
  }
  stop_.clear();
}

// An empty reply says that the packet is unknown.
GdbServer::Reply GdbServer::answer(std::string_view packet) {
  if (packet.empty()) return "";
  std::string_view rest = packet.substr(1);
  switch (packet.front()) {
    case '?':
      return stop_;
    case 'g': {
      std::string all;
      for (unsigned number = 0; number <= kPc; ++number) all += read_register(number);
      return all;
    }
    case 'G':
      return result(write_registers(rest));
    case 'p':
      return read_register(take_number(rest));
    case 'P': {
      const unsigned number = take_number(rest);
      return result(write_register(number, rest));
    }
    case 'm': {
      const std::uint32_t address = take_number(rest);
      const std::string bytes =
          processor_.peek(address, std::min<std::size_t>(take_number(rest), GdbConnection::kPacketLimit / 2));
      return bytes.empty() ? kError : to_hex(bytes);
    }
    case 'M': {
      const std::uint32_t address = take_number(rest);
      const std::size_t count = take_number(rest);
      return result(rest.size() == 2 * count && processor_.poke(address, from_hex(rest)));
    }
    case 'Z':
    case 'z':
      return set_stop_point(packet.front() == 'Z', rest);
    case 'c':
    case 'C':
    case 's':
    case 'S':
      return resume(packet.front());
    case 'D':
      connection_.send("OK");
      return leave(false);
    case 'k':
      return leave(true);
    case 'H':
    case 'T':
      return "OK";
    default:
      return query(packet);
  }
}

GdbServer::Reply GdbServer::query(std::string_view packet) {
  if (packet.starts_with("qSupported")) {
    return fmt::format("PacketSize={:x};qXfer:features:read+;vContSupported+", GdbConnection::kPacketLimit);
  }
  if (packet == "vCont?") return "vCont;c;C;s;S";
  if (take_prefix(packet, "vCont;") && !packet.empty()) return resume(packet.front());
  if (packet.starts_with("qAttached")) return "0";  // So that the run ends when GDB does.
  if (take_prefix(packet, "qXfer:features:read:target.xml:")) {
    const std::string xml = target_description();
    const std::size_t offset = std::min<std::size_t>(take_number(packet), xml.size());
    const std::string part = xml.substr(offset, take_number(packet));
    return (offset + part.size() < xml.size() ? "m" : "l") + part;
  }
  if (take_prefix(packet, "qRcmd,")) {
    print(monitor_(from_hex(packet)));
    return "OK";
  }
  return "";
}

GdbServer::Reply GdbServer::resume(char action) {
  points_.resume(action == 's' || action == 'S');
  awaited_ = true;
  return std::nullopt;
}

GdbServer::Reply GdbServer::leave(bool kill) {
  attached_ = false;
  processor_.debugger = nullptr;
  if (kill && !end_.reached() && sc_core::sc_get_status() == sc_core::SC_RUNNING) {
    end_.finish({RunStatus::kInterrupted, "interrupted", "the debugger has ended the run"});
  }
  return std::nullopt;
}

std::string GdbServer::read_register(unsigned number) const {
  std::optional<std::uint32_t> value = processor_.pc();
  if (number < kPc) value = processor_.hart().get_register(number);
  if (number > kPc) value = processor_.read_csr(number - kFirstCsr);
  return value ? fmt::format("{:08x}", __builtin_bswap32(*value)) : kError;
}

bool GdbServer::write_register(unsigned number, std::string_view hex) {
  if (hex.size() != 8) return false;
  const std::uint32_t value = __builtin_bswap32(take_number(hex));
  if (number < kPc) processor_.hart().set_register(number, value);
  if (number == kPc) processor_.jump(value);
  return number <= kPc || processor_.write_csr(number - kFirstCsr, value);
}

bool GdbServer::write_registers(std::string_view hex) {
  if (hex.size() != 8 * kRegisterNames.size()) return false;
  for (unsigned number = 0; number <= kPc; ++number) write_register(number, hex.substr(8 * number, 8));
  return true;
}

// Types 0 and 1 are breakpoints, and 2 to 4 watchpoints.
std::string GdbServer::set_stop_point(bool present, std::string_view arguments) {
  const std::uint32_t type = take_number(arguments);
  const std::uint32_t address = take_number(arguments);
  const std::uint32_t bytes = take_number(arguments);
  if (type > 4) return "";
  if (type < 2) points_.set_breakpoint(address, present);
  if (type >= 2) points_.set_watchpoint({static_cast<Watchpoint::Kind>(type - 2), address, bytes}, present);
  return "OK";
}

void GdbServer::print(std::string_view text) {
  constexpr std::size_t kPart = 256;
  for (std::size_t at = 0; at < text.size(); at += kPart) connection_.send("O" + to_hex(text.substr(at, kPart)));
}

}  // namespace cbar
