"""Uses cbar as those do who never see its checkout: installed, as a package, and as a dependency."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[2]
BUILD = Path(os.environ["CBAR_BUILD"])


class ScratchCase(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *words, succeeds=True, env=None):
        run = subprocess.run([str(word) for word in words], cwd=self.scratch, text=True, env=os.environ | (env or {}),
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(run.returncode == 0, succeeds, run.stdout)
        return run.stdout

    def project(self, *lines):
        folder = self.scratch / "project"
        folder.mkdir()
        (folder / "CMakeLists.txt").write_text("\n".join(("cmake_minimum_required(VERSION 3.21)", *lines, "")))
        return folder

    def build(self, project, *options):
        self.call("cmake", "-S", project, "-B", "out", *options)
        self.call("cmake", "--build", "out")
        return self.scratch / "out"

    def systemc_package(self, version):
        """A CMake package like SystemC's own, for the library that the compiler finds by itself."""
        folder = self.scratch / "SystemCLanguage"
        folder.mkdir()
        (folder / "SystemCLanguageConfigVersion.cmake").write_text(
            f"set(PACKAGE_VERSION {version})\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
        (folder / "SystemCLanguageConfig.cmake").write_text(
            "add_library(SystemC::systemc INTERFACE IMPORTED)\n"
            "target_link_libraries(SystemC::systemc INTERFACE systemc)\n")
        return folder

    def assert_runs_a_cluster_kernel(self, prefix):
        printed = self.call(prefix / "bin/cbar", "run", prefix / "share/cbar/examples/cluster_exchange.toml")
        self.assertIn("agreed", printed)


class InstalledCase(ScratchCase):
    def setUp(self):
        super().setUp()
        self.call("cmake", "--install", BUILD, "--prefix", self.scratch / "first")
        self.prefix = (self.scratch / "first").rename(self.scratch / "moved")
        self.data = self.prefix / "share/cbar"


class Installed(InstalledCase):
    def test_the_programs_run(self):
        self.assert_runs_a_cluster_kernel(self.prefix)
        self.call(self.prefix / "bin/cbar-cosim", "--engine", "tlm")

    def test_the_cmake_package_leads_to_neither_the_checkout_nor_the_build(self):
        package = "".join(file.read_text() for file in self.prefix.rglob("*.cmake"))
        self.assertIn("cbar::tlm", package)
        for folder in (SOURCE, BUILD):
            self.assertNotRegex(package, f'[";]{re.escape(str(folder))}[";/]')

    def test_a_preset_file_configures_a_run(self):
        self.call(self.prefix / "bin/cbar", "run", self.data / "examples/cluster_exchange.toml", "--engine", "model",
                  "--config", self.data / "presets/h100.toml")

    def test_the_file_list_holds_the_whole_rtl(self):
        self.call("verilator", "--lint-only", "--top-module", "cbar_top", "-F", self.data / "rtl/cbar.f")

    def test_the_fusesoc_core_has_the_files_of_the_file_list(self):
        listed = re.findall(r"(?m)^\w+\.sv$", (self.data / "rtl/cbar.f").read_text())
        files = re.findall(r"(?m)^ +- (\S+\.sv)$", (self.data / "cbar.core").read_text())
        self.assertEqual(files, [*(f"rtl/{name}" for name in listed), "examples/rtl_testbench/testbench.sv"])

    def test_unicorn_reaches_only_the_co_simulation(self):
        files = [*self.prefix.glob("bin/*"), *self.prefix.glob("lib*/**/*.*")]
        users = [file.name for file in files if file.is_file() and re.search(b"uc_emu_start|libunicorn",
                                                                             file.read_bytes())]
        self.assertEqual(users, ["cbar-cosim"])

    def test_the_platform_of_the_tutorial_swaps_tlm_for_the_rtl(self):
        (self.scratch / "build").symlink_to(BUILD)
        (self.scratch / "examples").symlink_to(self.data / "examples")
        block = re.search(r"(?ms)^```sh\n(cmake --install.*?)^```", (SOURCE / "docs/tutorials.md").read_text())[1]
        *_, tlm, rtl = (sorted(re.findall(r"(?m)^\d+ ns: (.*)", self.call("sh", "-c", line)))
                        for line in block.splitlines())
        self.assertIn("interrupt: wait_without_arrive on SM 0", tlm)
        self.assertEqual(tlm, rtl)

    def test_pin_level_models_and_their_twins_give_the_same_waves(self):
        out = self.build(self.data / "examples/two_sms", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        waves = []
        for program in ("two_sms", "two_sms_rtl"):
            cycles = re.search(r"sm1 arrives in cycle (\d+) and passes in cycle (\d+)", self.call(out / program))
            self.assertEqual(int(cycles[2]) - int(cycles[1]), 9)
            waves.append((self.scratch / "two_sms.vcd").read_text().split("$timescale")[1])
        self.assertIn(" opcode [7:0] ", waves[0])
        self.assertEqual(*waves)

    def test_the_verification_ip_is_whole_and_its_library_needs_no_systemc(self):
        self.call("verilator", "--lint-only", "--top-module", "cbar_monitor", "-F", self.data / "rtl/cbar.f",
                  "-F", self.data / "dpi/cbar_dpi.f")
        (library,) = self.prefix.rglob("libcbar_dpi.so")
        self.assertNotRegex(self.call("ldd", "-r", library), "systemc|undefined")

    def test_the_device_header_is_where_a_compiler_looks(self):
        self.assertIn("cbar_group_sync", (self.prefix / "include/cbar.cuh").read_text())

    def test_sc_main_is_the_programs_own_or_is_missed_aloud(self):
        project = self.project("project(user CXX)", "find_package(cbar REQUIRED)", "add_library(entry entry.cpp)",
                               "add_executable(none run.cpp)", "target_link_libraries(none cbar::ports)",
                               "add_executable(late run.cpp)", "target_link_libraries(late cbar::ports entry)")
        (project / "run.cpp").write_text('#include "sc_models/ports/simulate.h"\n'
                                         "void run() { cbar::simulate([] {}); }\n")
        (project / "entry.cpp").write_text('extern "C" int sc_main(int, char**) { return 0; }\n')
        out = self.build(project, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("defines neither main nor int sc_main", self.call(out / "none", succeeds=False))
        self.call(out / "late")

    def test_another_version_of_systemc_is_refused(self):
        project = self.project("project(user CXX)", "find_package(SystemCLanguage REQUIRED)", "find_package(cbar)")
        printed = self.call("cmake", "-S", project, "-B", "out", f"-DCMAKE_PREFIX_PATH={self.prefix}",
                            f"-DSystemCLanguage_DIR={self.systemc_package('9.9.9')}", succeeds=False)
        self.assertIn("but the project has 9.9.9", " ".join(printed.split()))

    def test_find_package_gives_the_firmware_kit(self):
        project = self.project("project(user CXX)", "find_package(cbar REQUIRED)", "cbar_firmware(hi SOURCES hi.c)")
        (project / "hi.c").write_text("int main(void) { return 7; }\n")
        out = self.build(project, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("status 7", self.call(self.prefix / "bin/cbar-cosim", out / "hi.elf", succeeds=False))

    def test_the_firmware_of_the_manual_builds_and_runs(self):
        page = (SOURCE / "docs/firmware.md").read_text().replace("/usr/share/cbar", str(self.data))
        blocks = dict(reversed(re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page)))
        (self.scratch / "CMakeLists.txt").write_text(blocks["cmake"])
        (self.scratch / "hello.c").write_text(blocks["c"])
        printed = self.call("sh", "-ec", blocks["sh"], env={"PATH": f"{self.prefix}/bin:{os.environ['PATH']}"})
        self.assertRegex(printed, r"data\[0\] is [1-9]")


class DebianPackage(ScratchCase):
    def test_it_names_its_libraries_and_its_contents_run(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.scratch)
        (package,) = self.scratch.glob("cbar_*.deb")
        self.assertIn("libsystemc", self.call("dpkg-deb", "--field", package, "Depends"))
        self.call("dpkg-deb", "--extract", package, "root")
        self.assert_runs_a_cluster_kernel(self.scratch / "root/usr")


class Dependency(ScratchCase):
    def test_fetch_content_builds_the_models_without_tests_or_tools(self):
        repository = self.scratch / "cbar"
        for folder in ("sc_models", "scripts", "tb", "verif"):
            shutil.copytree(SOURCE / folder, repository / folder)
        shutil.copy(SOURCE / "CMakeLists.txt", repository)
        git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        self.call(*git, "init", "-b", "main")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--no-gpg-sign", "-m", "Take the working tree")

        project = self.project("project(user CXX)", "include(FetchContent)",
                               f"FetchContent_Declare(cbar GIT_REPOSITORY file://{repository} GIT_TAG main)",
                               "FetchContent_MakeAvailable(cbar)",
                               f'add_subdirectory("{SOURCE}/examples/tlm_platform" platform)')
        out = self.build(project)
        self.call(out / "platform/tlm_platform")
        cache = (out / "CMakeCache.txt").read_text().lower()
        for unwanted in ("verilator", "unicorn", "riscv", "gtest"):
            self.assertNotIn(unwanted, cache)

    def test_the_cmake_package_of_systemc_serves_without_pkg_config(self):
        project = self.project("project(user CXX)", f'add_subdirectory("{SOURCE}" cbar)',
                               "add_executable(user main.cpp)", "target_link_libraries(user cbar::ports)")
        (project / "main.cpp").write_text('#include "sc_models/ports/simulate.h"\n'
                                          "int main() { cbar::simulate([] {}); }\n")
        out = self.build(project, f"-DSystemCLanguage_DIR={self.systemc_package('2.3.4')}",
                         "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")
        self.call(out / "user")

    def test_a_missing_library_is_named_with_its_package(self):
        printed = self.call("cmake", "-S", SOURCE, "-B", "a", succeeds=False, env={"PKG_CONFIG_LIBDIR": "/nonexistent"})
        self.assertIn("libsystemc-dev", printed)
        printed = self.call("cmake", "-S", SOURCE, "-B", "b", "-DCMAKE_DISABLE_FIND_PACKAGE_verilator=ON",
                            succeeds=False)
        self.assertIn("apt-get install verilator", " ".join(printed.split()))
