#include <gmock/gmock.h>

#include <bit>
#include <filesystem>

#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/input/arguments.h"
#include "tb/apps/input/scenario.h"
#include "tb/apps/input/settings.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string refusal(const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::uint64_t parse(const char* type, const char* text) { return ElementType::named(type).parse(text); }

TEST(Numbers, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse("u8", "0xFf"), 255);
  EXPECT_EQ(parse("s8", "0xff"), 255);
  EXPECT_EQ(parse("u16", "-1"), 65535);
  EXPECT_EQ(parse("s16", "\u22122"), 65534);
  EXPECT_EQ(parse("s32", "+010"), 10);
  EXPECT_EQ(parse("s32", "1.200000000000000000e+01"), 12);
  EXPECT_EQ(parse("u64", "18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(parse("s64", "-9223372036854775808"), std::uint64_t{1} << 63);
  EXPECT_EQ(parse("f32", "-0.1f"), std::bit_cast<std::uint32_t>(-0.1F));
  EXPECT_EQ(parse("f32", "1e-45"), 1);
  EXPECT_EQ(parse("f32", "-1e-50"), std::bit_cast<std::uint32_t>(-0.0F));
  EXPECT_EQ(parse("f64", "0x1p-1"), std::bit_cast<std::uint64_t>(0.5));
}

TEST(Numbers, AreNeverWrappedOrRounded) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"u8", "256", "does not fit in u8"}, {"s8", "128", "does not fit"}, {"s8", "-129", "does not fit"},
      {"f32", "1e39", "does not fit"},     {"u32", "1.5", "not a whole"}, {"u32", "12f", "not a"},
      {"u64", "1e18", "all its digits"},   {"u32", "1.000", "ambiguous"}, {"s32", "--1", "not a number"},
      {"u32", "", "not a number"},         {"u32", "0x", "not a number"}, {"u64", "18446744073709551616", "not fit"},
      {"u32", "nan", "not a whole"},       {"f16", "1", "is not a type"}};
  for (const auto& words : cases)
    EXPECT_THAT(refusal([&] { parse(words[0], words[1]); }), HasSubstr(words[2])) << words[1];
}

TEST(Numbers, ComeBackFromTheirText) {
  for (const char* name : {"u8", "s8", "s16", "u32", "s64", "f32", "f64"}) {
    const ElementType type = ElementType::named(name);
    for (std::uint64_t i = 0; i < 500; ++i) {
      const std::uint64_t bits = (i * 0x9E3779B97F4A7C15) & low_bits(8 * type.bytes);
      EXPECT_TRUE(type.matches(type.parse(type.format(bits)), bits, 0)) << type.format(bits);
    }
  }
}

TEST(Numbers, MatchWithinTheirTolerance) {
  const ElementType type = ElementType::named("f32");
  EXPECT_TRUE(type.matches(type.parse("100.5"), type.parse("100"), 0.01));
  EXPECT_FALSE(type.matches(type.parse("102"), type.parse("100"), 0.01));
  EXPECT_FALSE(type.matches(type.parse("1"), type.parse("inf"), 0.01));
  EXPECT_FALSE(type.matches(type.parse("nan"), type.parse("1"), 0.01));
}

TEST(Arguments, AreLaidOutAsTheKernelDeclares) {
  const KernelInfo kernel{.parameters = {{"a", "s8", 0, 1}, {"b", "b32", 4, 4}, {"c", "b8", 8, 16, true}},
                          .parameter_bytes = 24};
  const std::vector<GlobalBuffer> buffers = {{"out", 0x10000000005}};
  EXPECT_THAT(pack_arguments(kernel, {"-2", "1.0", "u8:7, out"}, buffers),
              ElementsAre(254, 0, 0, 0, 0, 0, 0x80, 0x3F, 7, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0, 0, 1, 0, 0));
  EXPECT_EQ(pack_arguments(kernel, {"0", "1e-3", "_o,_o"}, {{"_o", 5}}),
            pack_arguments(kernel, {"0", "0.001", "u64:5,u64:5"}, {}));
  const auto refused = [&](const std::vector<std::string>& words) {
    return refusal([&] { pack_arguments(kernel, words, buffers); });
  };
  EXPECT_THAT(refused({"1", "out", "out,out"}), HasSubstr("'out' is a buffer, but this parameter is a number"));
  EXPECT_THAT(refused({"1", "2", "out,otu"}), HasSubstr("no buffer is named 'otu'"));
  EXPECT_THAT(refused({"1", "2", "out"}), HasSubstr("fill only 8 bytes"));
  EXPECT_THAT(refused({"1", "2", "out,out,u8:1"}), HasSubstr("larger than the structure"));
  EXPECT_THAT(refused({"1", "2", "3"}), HasSubstr("is a structure"));
}

TEST(Wording, FoldsNumbersIntoRanges) {
  EXPECT_EQ(numbered("warp", ranges_of(0b100)), "warp 2");
  EXPECT_EQ(numbered("warp", ranges_of(0b101111)), "warps 0-3,5");
  EXPECT_EQ(numbered("lane", ranges_of(0x55555555)), "lanes 0,2,4,...,30");
  EXPECT_EQ(counted(1002003, "cycle"), "1,002,003 cycles");
}

TEST(Wording, KeepsControlCharactersOffTheTerminal) {
  EXPECT_EQ(printable("\u00e9\x1b[2J\xff\n"), "\u00e9?[2J??");
  EXPECT_EQ(printable("abcdef", 3), "abc...");
}

class InputFiles : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string write(const std::string& name, const std::string& text) {
    std::string path = folder_ + "/" + name;
    OutputFile file(path);
    file.write(text);
    file.commit();
    return path;
  }

  std::vector<std::uint8_t> read_three(const std::string& name, const std::string& text) {
    const BufferSpec spec = parse_buffer("in:u8:3");
    std::vector<std::uint8_t> bytes(3);
    fill_buffer(spec, {write(name, text)}, bytes);
    return bytes;
  }

  std::string folder_ = testing::TempDir() + "cbar input XXXXXX";
};

TEST_F(InputFiles, TextBuffersMayBeSavedInManyWays) {
  for (const std::string& text :
       {"1 2 3"s, "\xEF\xBB\xBF"s + "1\r\n2\r\n3\r\n", "1\r2\r3"s, "# \u00e9\n\n1\t2 // two\n3"s, "\"1\";\"2\";\"3\";"s,
        "[1, 2,\u00a03]"s, "\xFF\xFE\x31\0\n\0\x32\0\n\0\x33\0"s, "\xFE\xFF\0\x31\0 \0\x32\0 \0\x33"s}) {
    EXPECT_THAT(read_three("in.TXT", text), ElementsAre(1, 2, 3)) << text;
  }
}

TEST_F(InputFiles, TextKeepsItsCharactersInEveryEncodingAndAcrossThePiecesThatAreRead) {
  std::string wanted;
  std::string utf16 = "\xFF\xFE";
  for (unsigned each = 0; each < 50'000; ++each) {
    wanted += "a\U0001F600";
    utf16 += "a\0\x3D\xD8\0\xDE"s;
  }
  EXPECT_TRUE(read_text_file(write("8", wanted), bit(20)) == wanted);
  EXPECT_TRUE(read_text_file(write("16", utf16), bit(20)) == wanted);
  EXPECT_EQ(read_text_file(write("latin1", "1 # caf\xE9\n2"), 99), "1 # caf\uFFFD\n2");
  EXPECT_EQ(read_text_file(write("empty", ""), 99), "");
  EXPECT_THAT(refusal([] { read_text_file("/dev/zero", bit(40)); }), HasSubstr("binary data"));
}

TEST_F(InputFiles, OneFileMayMixLineEnds) {
  EXPECT_EQ(read_text_file(write("mixed", "1\r2\r\n3\n4\r\r\n5\r\r\r\r6\r"), 99), "1\n2\n3\n4\n5\n\n\n\n6\n");
  EXPECT_EQ(read_config(write("c.toml", "[device] # of a test\rsms = 3\n")).sms, 3U);
}

TEST_F(InputFiles, AFileWithoutItsMagicIsNotReadToItsEnd) {
  EXPECT_LT(read_file("/dev/zero", bit(20), "ELF").size(), bit(20));
  EXPECT_EQ(read_file(write("elf", "ELF" + std::string(bit(18), 'a')), bit(20), "ELF").size(), bit(18) + 3);
}

TEST_F(InputFiles, LinesComeOneByOneWhateverEndsThem) {
  const auto lines_of = [&](const std::string& bytes) {
    std::vector<std::string> lines;
    read_text_lines(write("lines", bytes), bit(16), [&](std::string_view line) { lines.emplace_back(line); });
    return lines;
  };
  for (const std::string end : {"\n", "\r\n", "\r", "\r\r\n"}) {
    const std::string first(bit(16) - 4, 'a');  // The next line's end lies across two reads.
    EXPECT_TRUE(lines_of(std::string(first).append(end).append("b").append(end).append(end).append("c")) ==
                (std::vector<std::string>{first, "b", "", "c"}));
  }
  EXPECT_THAT(refusal([&] { lines_of(std::string(bit(18), 'a')); }), HasSubstr("a line is longer than 65536"));
}

TEST_F(InputFiles, AWrongBufferFileIsRefusedWithItsCause) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"in.txt", "1\n2\nx", "in.txt:3: 'x' is not a number"},
      {"in.txt", "1 2", "holds 2 numbers, but the buffer 'in' has 3"},
      {"in.csv", "1\n,2", "line 2 has a cell without a number"},
      {"in.csv", "1\n2\n#DIV/0!", "line 3 has a cell without a number"},
      {"in.txt", "1,5\n2,5\n3,5", "a comma separates numbers"},
      {"in.txt", "\x01\0\x03"s, "binary data"},
      {"in.bin", "1 2 3", "has 5 bytes, but the buffer 'in' needs 3"}};
  for (const auto& words : cases) EXPECT_THAT(refusal([&] { read_three(words[0], words[1]); }), HasSubstr(words[2]));
  EXPECT_THAT(refusal([&] { read_file(write("big", "12345"), 4); }), HasSubstr("larger than 4 bytes"));
  EXPECT_THAT(refusal([&] { read_file(folder_, 4); }), HasSubstr("directory"));
}

TEST_F(InputFiles, AnOutputReplacesTheOldFileOnlyWhenCommittedAndThroughALink) {
  const std::string path = write("out", "old");
  OutputFile(path).write("abandoned");
  EXPECT_EQ(read_file(path, 100), "old");
  std::filesystem::create_symlink(path, folder_ + "/link");
  write("link", "new");
  EXPECT_EQ(read_file(path, 100), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 2);
}

TEST_F(InputFiles, AConfigurationChangesItsPreset) {
  GpuConfig wanted = gpu_preset("fermi");
  wanted.sms = 3;
  EXPECT_EQ(read_config(write("c.toml", "\xEF\xBB\xBFpreset = 'fermi'\r\n[device] # \u00e9\r\n\tsms = 0x3")), wanted);
}

TEST_F(InputFiles, AWrongConfigurationIsRefusedWithItsLine) {
  std::string deep = "a";
  for (int i = 0; i < 100'000; ++i) deep += ".a";
  const std::vector<std::array<std::string, 2>> cases = {
      {"[sm]\nwraps = 4", "c.toml:2: sm.wraps: unknown key; did you mean 'warps'?"},
      {"\nsms = 4", "c.toml:2: sms: this key belongs under [device]"},
      {"[sm]\n\nwarps = 65", "c.toml:3: sm.warps: '65' is out of range"},
      {"[sm]\nwarps = true", "c.toml:2: sm.warps: expected a number"},
      {"[sm]\nblocks = 4\nthreads = 64", "c.toml:3: "},
      {"sm = 4", "c.toml:1: sm: expected a table"},
      {"", "c.toml:1: the file is empty"},
      {"format = 2", "needs a later release"},
      {"[sm]\nwarps =", "c.toml:2: "},
      {deep + " = 1", "more than 64 parts"},
      {"a = { b = '''\n''', " + deep + " = 1 }", "more than 64 parts"},
      {"a = " + std::string(100'000, '['), "nested"}};
  for (const auto& words : cases) {
    EXPECT_THAT(refusal([&] { read_config(write("c.toml", words[0])); }), HasSubstr(words[1]));
  }
}

TEST_F(InputFiles, AWrongScenarioIsRefusedWithItsLine) {
  const std::string launch = "[[launch]]\nfile = 'k.ptx'\ngrid = 1\nblock = 1\n";
  const std::string buffer = "[[buffer]]\nname = 'b'\ntype = 'u8'\ncount = 2\n";
  const std::vector<std::array<std::string, 2>> cases = {
      {"format = 1", "needs a [[launch]]"},
      {"\n[[launch]]\nfile = 'k.ptx'", "s.toml:2: launch: the key 'grid' is missing"},
      {launch + "clutser = 2", "s.toml:5: launch.clutser: unknown key; did you mean 'cluster'?"},
      {launch + "cluster = [2, 0]", "s.toml:5: launch.cluster: '0' is out of range"},
      {launch + "after = 'x'", "no earlier launch has the name 'x'"},
      {launch + "period = 5", "needs 'repeat'"},
      {launch + "repeat = 10000\n" + launch, "more than 10000"},
      {launch + "preemption = 'warp'", "expected block or instruction"},
      {buffer + "values = [1,\n300]", "s.toml:6: buffer.values: '300' does not fit in u8"},
      {buffer + "expect = [1]", "has 1 numbers, but the buffer has 2"},
      {buffer + "tolerance = 0.1", "for a buffer of f32 or f64"},
      {buffer + buffer, "s.toml:6: buffer.name: an earlier buffer has this name"}};
  for (const auto& words : cases) {
    EXPECT_THAT(refusal([&] { read_scenario(write("s.toml", words[0])); }), HasSubstr(words[1]));
  }
}

}  // namespace
}  // namespace cbar
