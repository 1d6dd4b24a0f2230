#include "tb/harness/ptx/module.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {
namespace {

struct WrongFile {
  std::string_view magic;
  std::string_view advice;
};

constexpr auto kWrongFiles = std::to_array<WrongFile>({
    {"\177ELF",
     "this is a cubin or another binary, not PTX; compile with nvcc -ptx, or extract it with cuobjdump -ptx"},
    {"\x50\xED\x55\xBA", "this is a fat binary, not PTX; compile with nvcc -ptx, or extract it with cuobjdump -ptx"},
    {"\xFF\xFE", "this is UTF-16 text; save it as UTF-8"},
    {"\xFE\xFF", "this is UTF-16 text; save it as UTF-8"},
});

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The last place of `wanted` outside all brackets.
std::size_t find_outermost(std::string_view text, char wanted) {
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    depth += (text[i] == ')' || text[i] == '>') - (text[i] == '(' || text[i] == '<');
    if (depth == 0 && text[i] == wanted) return i;
  }
  return std::string_view::npos;
}

std::string plain_name(std::string_view signature) {
  if (signature.starts_with("void ")) signature.remove_prefix(std::strlen("void "));
  return std::string(signature.substr(0, find_outermost(signature, '(')));
}

std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase(result, ' ');
  return result;
}

// How loosely `name` names the kernel: 0 is exactly, and kNoMatch not at all.
constexpr int kNoMatch = 4;
int looseness(const KernelInfo& kernel, const std::string& name) {
  const std::string signature = without_spaces(kernel.signature);
  if (name.empty() || name == kernel.name || name == signature || "void" + name == signature) return 0;
  const std::string plain = without_spaces(kernel.plain_name);
  const std::string bare = plain.substr(0, plain.ends_with('>') ? find_outermost(plain, '<') : std::string::npos);
  if (name == plain) return 1;
  if (name == bare) return 2;
  return plain.ends_with("::" + name) || bare.ends_with("::" + name) ? 3 : kNoMatch;
}

std::string listing(const std::vector<const KernelInfo*>& kernels) {
  std::string text;
  for (const KernelInfo* kernel : kernels) text += "\n  " + kernel->describe();
  return text;
}

void check_file_size(std::uint64_t bytes, const std::string& file_name) {
  if (bytes <= PtxLimits::kFileBytes) return;
  throw PtxError(fmt::format("{}: a PTX file is limited to {} MiB", file_name, PtxLimits::kFileBytes >> 20));
}

}  // namespace

std::string KernelInfo::describe() const {
  if (signature != name) return signature;
  std::string list;
  for (const KernelParameter& parameter : parameters) {
    list +=
        (list.empty() ? "" : ", ") + (parameter.is_array ? fmt::format("{} bytes", parameter.bytes) : parameter.type);
  }
  return fmt::format("{}({})", name, list);
}

PtxModule PtxModule::load(const std::string& path) {
  const auto refuse = [&] { throw PtxError(fmt::format("{}: cannot read it: {}", path, std::strerror(errno))); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) refuse();
  if (struct stat status = {}; fstat(fileno(file.get()), &status) == 0) check_file_size(status.st_size, path);
  std::string text;
  std::array<char, 1U << 16> chunk{};
  while (const std::size_t bytes = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    check_file_size(text.size() + bytes, path);
    text.append(chunk.data(), bytes);
    if (std::memchr(chunk.data(), '\0', bytes - 1) != nullptr) break;  // It is no text, and `parse` says so.
  }
  if (std::ferror(file.get()) != 0) refuse();
  return parse(std::move(text), path);
}

PtxModule PtxModule::parse(std::string text, std::string file_name) {
  check_file_size(text.size(), file_name);
  for (const WrongFile& wrong : kWrongFiles) {
    if (text.starts_with(wrong.magic)) throw PtxError(fmt::format("{}:1: {}", file_name, wrong.advice));
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  if (text.ends_with('\0')) text.pop_back();  // as NVRTC writes it
  if (const std::size_t null = text.find('\0'); null != std::string::npos) {
    throw PtxError(fmt::format("{}:{}: this is binary data, or UTF-16 without its mark; PTX is UTF-8 text", file_name,
                               1 + std::count(text.data(), &text[null], '\n')));
  }

  auto syntax = std::make_shared<PtxSyntax>();
  syntax->file_name = std::move(file_name);
  syntax->text = std::move(text);
  parse_ptx(*syntax);
  for (KernelInfo& kernel : syntax->kernels) {
    kernel.signature = demangle_ptx_name(kernel.name);
    kernel.plain_name = plain_name(kernel.signature);
  }
  return PtxModule(std::move(syntax));
}

const std::vector<KernelInfo>& PtxModule::kernels() const { return syntax_->kernels; }

const std::string& PtxModule::file_name() const { return syntax_->file_name; }

const KernelInfo& PtxModule::kernel(std::string_view name) const {
  if (kernels().empty()) throw PtxError(fmt::format("{}: there is no kernel (.entry) in it", file_name()));
  const std::string wanted = without_spaces(name);
  int best = kNoMatch;
  std::vector<const KernelInfo*> closest;
  for (const KernelInfo& candidate : kernels()) {
    const int distance = looseness(candidate, wanted);
    if (distance < best) closest.clear();
    if (distance <= best) closest.push_back(&candidate);
    best = std::min(best, distance);
  }
  if (best == kNoMatch) {
    throw PtxError(fmt::format("{}: there is no kernel '{}'. Its kernels are:{}", file_name(), name, listing(closest)));
  }
  if (closest.size() == 1) return *closest.front();
  const std::string which =
      name.empty() ? "it has several kernels" : fmt::format("several kernels are called '{}'", name);
  throw PtxError(fmt::format("{}: {}. Name one of:{}", file_name(), which, listing(closest)));
}

}  // namespace cbar
