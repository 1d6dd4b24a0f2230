"""Builds firmware with the installed kit, and with picolibc alone."""
import os
import subprocess

from cosim_case import CosimTest

CPP = r"""
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include "cbar.h"
struct Shape {
  virtual ~Shape() = default;
  virtual int sides() const = 0;
};
struct Square : Shape {
  int sides() const override { return 4; }
};
struct Noisy {
  Noisy() { puts("constructed"); }
  ~Noisy() { puts("destroyed"); }
} noisy;
extern "C" int from_c;
thread_local int five = 5;
int main() {
  static Shape* shape = new Square;
  strtol("99999999999", nullptr, 10);
  printf("%d %d %d %.2f %d\n", shape->sides(), from_c, five, 0.25 * cbar_read_sizes().lanes, errno == ERANGE);
  delete shape;
}
"""

SEMIHOSTED = r"""
#include <stdio.h>
int main(void) {
  char line[20];
  FILE* out = fopen("out.txt", "w");
  fprintf(out, "read %s", fgets(line, sizeof line, fopen("in.txt", "r")));
  fclose(out);
  printf("absent %d, removed %d\n", fopen("absent.txt", "r") == NULL, remove("in.txt") == 0);
  return 5;
}
"""


class Kit(CosimTest):
    def build(self, sources):
        for name, text in sources.items():
            (self.folder / name).write_text(text)
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.21)\n"
            "project(hello NONE)\n"
            "include(prefix/share/cbar/firmware/CbarFirmware.cmake)\n"
            f"cbar_firmware(hello SOURCES {' '.join(sources)})\n")
        for step in (["--install", os.environ["CBAR_BUILD"], "--component", "firmware", "--prefix", "prefix"],
                     ["-S", ".", "-B", "build"], ["--build", "build"]):
            subprocess.run([os.environ["CBAR_CMAKE"], *step], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return self.cosim("build/hello.elf")

    def test_builds_firmware_in_three_lines(self):
        run = self.build({"hello.c": '#include "cbar.h"\nstatic int strlen = 1;\n'
                          'int main(void) { cbar_printf("%u lanes\\n", cbar_read_sizes().lanes); return --strlen; }\n'})
        self.assertEqual((run.returncode, run.stdout), (0, "32 lanes\n"))

    def test_builds_cpp_beside_c_with_constructors_a_heap_and_the_c_library(self):
        run = self.build({"hello.cpp": CPP,
                          "other.c": "int from_c;\n"
                                     "__attribute__((constructor)) static void set(void) { from_c = 7; }\n"})
        self.assertEqual((run.returncode, run.stdout), (0, "constructed\n4 7 5 8.00 1\ndestroyed\n"), run.stderr)

    def test_semihosting_gives_the_console_files_and_an_exit_status_with_the_kit_or_without(self):
        def without_the_kit(sources):
            subprocess.run(["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "--specs=picolibc.specs",
                            "--oslib=semihost", "--crt0=semihost", "-Wl,--defsym=__flash=0x80000000",
                            "-Wl,--defsym=__ram=0x80200000", *sources, "-o", "bare.elf"], cwd=self.folder, check=True)
            return self.cosim("bare.elf")

        for build in (self.build, without_the_kit):
            with self.subTest(build.__name__):
                (self.folder / "in.txt").write_text("a line\n")
                run = build({"hello.c": SEMIHOSTED})
                self.assertEqual(run.stdout, "absent 1, removed 1\n", run.stderr)
                self.assertIn("ended with status 5", run.stderr)
                self.assertEqual((self.folder / "out.txt").read_text(), "read a line\n")
                (self.folder / "out.txt").unlink()
