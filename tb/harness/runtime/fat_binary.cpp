#include "tb/harness/runtime/fat_binary.h"

#include <libelf.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "tb/harness/runtime/refusal.h"

namespace cbar::cuda {
namespace {

constexpr std::uint32_t kNewestArchitecture = 90;

struct EntryHeader {
  static constexpr std::uint16_t kPtx = 1;
  static constexpr std::uint64_t kLz4 = 0x2000;
  static constexpr std::uint64_t kZstd = 0x8000;

  std::uint16_t kind = 0;
  std::uint16_t version = 0;
  std::uint32_t header_bytes = 0;
  std::uint64_t stored_bytes = 0;  // with padding
  std::uint32_t compressed_bytes = 0;
  std::array<std::uint32_t, 2> unused{};
  std::uint32_t architecture = 0;
  std::array<std::uint32_t, 2> source_name{};
  std::uint64_t flags = 0;
  std::uint64_t reserved = 0;
  std::uint64_t plain_bytes = 0;
};

void require_whole(bool condition) {
  if (!condition) throw Unsupported("a fat binary of the program is damaged, or in a format that cbar does not know");
}

std::string unpack(const EntryHeader& entry, std::string_view stored) {
  if ((entry.flags & (EntryHeader::kLz4 | EntryHeader::kZstd)) == 0) return std::string(stored);
  require_whole(entry.plain_bytes <= PtxLimits::kFileBytes);
  stored = stored.substr(0, entry.compressed_bytes);
  std::string text(entry.plain_bytes, '\0');
  const std::size_t bytes = (entry.flags & EntryHeader::kZstd) != 0
                                ? ZSTD_decompress(text.data(), text.size(), stored.data(), stored.size())
                                : LZ4_decompress_safe(stored.data(), text.data(), static_cast<int>(stored.size()),
                                                      static_cast<int>(text.size()));
  require_whole(bytes <= text.size());
  return text;
}

// With -lineinfo, which Triton gives it, ptxas keeps its input, with a null for each end of a line.
std::optional<std::string> ptx_of_cubin(std::string image) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image.data(), image.size()), elf_end);
  std::size_t names = 0;
  require_whole(elf_getshdrstrndx(elf.get(), &names) == 0);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    const char* name = header != nullptr ? elf_strptr(elf.get(), names, header->sh_name) : nullptr;
    if (name == nullptr || std::string_view(name) != ".nv_debug_ptx_txt") continue;
    const Elf_Data* data = elf_rawdata(section, nullptr);
    require_whole(data != nullptr && data->d_buf != nullptr);
    std::string text(static_cast<const char*>(data->d_buf), data->d_size);
    std::ranges::replace(text, '\0', '\n');
    return text;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_ptx(std::string_view image) {
  if (image.starts_with(ELFMAG)) return ptx_of_cubin(std::string(image));
  const auto header = value_in<FatBinaryHeader>(image);
  if (header.magic != FatBinaryHeader::kMagic) return std::string(image);
  std::optional<std::string> best;
  std::uint32_t newest = 0;
  for (std::size_t at = header.header_bytes; at < image.size();) {
    const auto entry = value_in<EntryHeader>(image, at);
    at += entry.header_bytes;
    require_whole(entry.header_bytes != 0 && at <= image.size() && entry.stored_bytes <= image.size() - at);
    if (entry.kind == EntryHeader::kPtx && entry.architecture >= newest && entry.architecture <= kNewestArchitecture) {
      newest = entry.architecture;
      const std::string text = unpack(entry, image.substr(at, entry.stored_bytes));
      best = text.substr(0, text.find('\0'));
    }
    at += entry.stored_bytes;
  }
  return best;
}

}  // namespace cbar::cuda
