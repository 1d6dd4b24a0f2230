// Reading files, choosing a kernel, and what is said about bad input.
#include "tb/harness/ptx/module.h"

#include <gmock/gmock.h>

#include "verif/harness/ptx/rig.h"

namespace cbar {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

const std::string kHeader = ".version 9.0\n.target sm_90a\n.address_size 64\n";

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const PtxError& error) {
    return error.what();
  }
  return "no error";
}

std::string refusal(const std::string& text) {
  return error_of([&] { const Rig rig(text); });
}

std::string repeated(const std::string& text, unsigned times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(Module, ListsParametersAndAttributes) {
  const PtxModule module = PtxModule::parse(kHeader + R"(
    .entry k(.param .u8 a, .param .align 8 .b8 s[20], .param .u64 .ptr .global .align 16 p)
    .reqnctapercluster 2, 2 .explicitcluster .maxntid 128 .minnctapersm 2 { ret; })",
                                            "k.ptx");
  const KernelInfo& kernel = module.kernel("");
  EXPECT_EQ(kernel.describe(), "k(u8, 20 bytes, u64)");
  EXPECT_EQ(kernel.parameters[1].offset, 8);
  EXPECT_EQ(kernel.parameters[2].offset, 32);
  EXPECT_EQ(kernel.parameter_bytes, 40);
  EXPECT_EQ(kernel.required_cluster, (Dim3{2, 2, 1}));
  EXPECT_EQ(kernel.max_block, Dim3{128});
  EXPECT_TRUE(kernel.explicit_cluster);
}

TEST(Module, FindsAKernelByAnyOfItsNames) {
  const PtxModule module =
      PtxModule::parse(kHeader +
                           ".entry _ZN3app5scaleILi4EEEvPfi() {} .entry _ZN3app5scaleILi8EEEvPfi() {}"
                           ".entry _Z4fillPi() {}",
                       "k.ptx");
  for (const char* name : {"_ZN3app5scaleILi4EEEvPfi", "app::scale<4>", "scale<4>", "app::scale<4>(float*,int)"}) {
    EXPECT_EQ(module.kernel(name).signature, "void app::scale<4>(float*, int)") << name;
  }
  EXPECT_EQ(module.kernel("fill").name, "_Z4fillPi");
  EXPECT_THAT(error_of([&] { module.kernel("scale"); }), AllOf(HasSubstr("several"), HasSubstr("scale<8>")));
  EXPECT_THAT(error_of([&] { module.kernel("fil"); }), AllOf(HasSubstr("no kernel 'fil'"), HasSubstr("fill(int*)")));
}

TEST(Module, ShowsANameAsItIsIfItsParametersDoubleAtEveryLevel) {
  // f(P<int, int>, P<P<int, int>, P<int, int>>, ...), and the same as the pattern of a pack that is not there.
  const auto doubling = [](const std::string& start, std::size_t levels) {
    std::string name = start + "1PIiiE";
    for (const char last : std::string("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", levels)) {
      name += std::string("S_IS") + last + "_S" + last + "_E";
    }
    return name;
  };
  const auto signature = [](const std::string& name) {
    return PtxModule::parse(kHeader + ".entry " + name + "() {}", "k.ptx").kernels().front().signature;
  };
  EXPECT_THAT(signature(doubling("_Z1f", 5)), testing::StartsWith("f(P<int, int>, P<P<int, int>, P<int, int> >, "));
  for (const std::string& name : {doubling("_Z1f", 36), doubling("_Z1fDpFv", 36) + "E"}) {
    EXPECT_EQ(signature(name), name);
  }
}

TEST(Module, ReadsTextAsEditorsSaveIt) {
  for (const std::string end : {"\r\n", "\r"}) {
    std::string text = "\xEF\xBB\xBF// gr\xC3\xBC\xC3\x9F" + end;
    for (const char c : test_kernel("/* \xE2\x82\xAC\n */\tst.global.u32\t[%out], 0x10 + 2 * -3;")) {
      text += c == '\n' ? end : std::string(1, c);
    }
    text.resize(text.size() - end.size());
    Rig rig(text);
    ASSERT_TRUE(rig.run());
    EXPECT_THAT(rig.words(32), Each(10));
  }
}

TEST(Module, NamesFilesThatAreNotPtx) {
  EXPECT_THAT(refusal("\177ELF\2\1"), HasSubstr("test.ptx:1: this is a cubin"));
  EXPECT_THAT(refusal("\xFF\xFE."), HasSubstr("UTF-16"));
  EXPECT_THAT(error_of([] { PtxModule::load("/dev/zero"); }), HasSubstr("/dev/zero:1: this is binary data"));
  EXPECT_THAT(refusal("__global__ void k() {}"), HasSubstr("this is not PTX"));
  EXPECT_THAT(refusal(kHeader), HasSubstr("no kernel"));
  EXPECT_THAT(error_of([] { PtxModule::load(CBAR_SOURCE_DIR); }), HasSubstr("cannot read it"));
}

TEST(Module, SaysThatAFileIsTruncatedWhereverItIsCut) {
  const std::string text = test_kernel("@%p1 bra L; ld.global.v2.u32 {%r1, %r2}, [%out+0x8]; /* x */ L: ret;");
  for (std::size_t length = text.find("test("); length < text.rfind('}'); ++length) {
    EXPECT_THAT(refusal(text.substr(0, length)), HasSubstr("truncated")) << text.substr(0, length);
  }
}

TEST(Module, ErrorsGiveTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%rd1, {%r1}];", "cannot run 'tex.1d.v4.f32.s32'"},
      {"add.u32.wobbly %r1, %r1, 1;", ".wobbly is not supported"},
      {"add.u32 %r1, %r99, 1;", "'%r99' is not declared"},
      {"add.u64 %rd1, %r1, 1;", "'%r1' cannot hold a .u64"},
      {"add.u32 %r1, %r1;", "too few operands"},
      {"not.b32 %r1, %r1, 2;", "too many operands"},
      {"bra NOWHERE;", "no label 'NOWHERE'"},
      {"mov.u32 %r1, 1\nret;", "expected ';'"},
      {"mov.u32 %r1, 1 / 0;", "divided by zero"},
      {"ld.u32 %r1, %rd1;", "must be an address"},
  };
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(refusal(test_kernel(body)), AllOf(HasSubstr("test.ptx:6: "), HasSubstr(cause), HasSubstr("6 | ")));
  }
  EXPECT_THAT(refusal(test_kernel("call _Z4helpv;", ".extern .func _Z4helpv();")),
              HasSubstr("'help()', which this file"));
}

TEST(Module, RefusesOnlyWhatTheKernelCanReach) {
  Rig rig(test_kernel("ret; tcgen05.wait::ld.sync.aligned; call unused;",
                      ".func unused() { tcgen05.wait::ld.sync.aligned; }"));
  EXPECT_TRUE(rig.run());
  EXPECT_THAT(refusal(test_kernel("call used;", ".func used() { tcgen05.wait::ld.sync.aligned; }")),
              HasSubstr("tcgen05"));
}

TEST(Module, StatesItsLimits) {
  EXPECT_THAT(refusal(test_kernel(repeated("{", 100'000))), HasSubstr("nesting is limited to 256"));
  EXPECT_THAT(refusal(test_kernel("mov.u32 %r1, " + repeated("-(", 100'000))), HasSubstr("nesting is limited"));
  EXPECT_THAT(refusal(test_kernel(".local .b8 big[600000];")), HasSubstr("limited to 512 KiB"));
  EXPECT_THAT(refusal(test_kernel("mov.u64 %rd1, g;", ".global .b64 g[1000000000];")),
              HasSubstr("limited to 1024 MiB"));
  EXPECT_THAT(refusal(test_kernel("", ".global .b8 g[1 << 40][1 << 40];")), HasSubstr("larger than any memory"));
  EXPECT_THAT(refusal(test_kernel("", ".const .b8 c[65537];")), HasSubstr("limited to 64 KiB"));
}

TEST(Module, MapsAPcToItsPtxAndCudaLines) {
  Rig rig(test_kernel(".loc 1 7 3\n.loc 2 20 1, function_name $L__s, inlined_at 1 7 3\n"
                      ".loc 2 31 1, function_name $L__s+4, inlined_at 2 20 1\n@!%p1   trap;") +
          ".file 1 \"my dir/main.cu\"\n.file 2 \"lib.h\", 0, 0\n.section .debug_str { $L__s: .b8 1, 0 }");
  SourceLocation place;
  rig.observe = [&](const WarpStep& step) {
    place = rig.program.place(step.pc);
    return 0;
  };
  EXPECT_FALSE(rig.run());
  EXPECT_EQ(place.ptx_line, 9);
  EXPECT_EQ(place.text, "@!%p1 trap;");
  EXPECT_EQ(place.cuda, (std::vector<CudaLine>{{"lib.h", 31}, {"lib.h", 20}, {"my dir/main.cu", 7}}));
}

TEST(Module, KernelsOfOneFileShareItsVariables) {
  const PtxModule module = PtxModule::parse(test_kernel("st.global.u32 [g], 5;", ".global .u32 g = 3;"), "k.ptx");
  Rig rig(module, "", {});
  ASSERT_TRUE(rig.run());
  const KernelProgram again(module, module.kernel("test"), rig.device.memory);
  EXPECT_EQ(rig.device.memory.at_or_below(UINT64_MAX)->bytes[0], 5);
}

}  // namespace
}  // namespace cbar
