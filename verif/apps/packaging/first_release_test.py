"""What release 0.1.0 shipped and wrote works with today's installation.

first_release/files.tar.xz never changes. It has the examples, traces, sample inputs and demonstration of commit 31e1256
at their paths there, and in output/ what that commit's cbar wrote: `config`, `run --preempt-every 300 --record` and
`run --vcd`. Its regression results are in verif/apps/formats, and its built firmware in verif/apps/cosim/released."""
import tarfile
import tomllib

from packaging_test import HERE, InstalledCase


class FirstRelease(InstalledCase):
    def setUp(self):
        super().setUp()
        with tarfile.open(HERE / "first_release/files.tar.xz") as archive:
            archive.extractall(self.scratch)

    def cbar(self, *words):
        return self.call(self.prefix / "bin/cbar", *words)

    def files(self, pattern, count):
        found = sorted(self.scratch.glob(pattern))
        self.assertEqual(len(found), count)
        return found

    def test_a_program_with_its_headers_and_targets_builds_and_runs(self):
        out = self.build(HERE / "first_release", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("blocks finished on the model and on tlm", self.call(out / "first_release"))

    def test_its_platform_builds_and_runs(self):
        out = self.build("examples/tlm_platform", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("interrupt: wait_without_arrive on SM 0", self.call(out / "tlm_platform"))

    def test_its_testbench_builds_and_passes(self):
        """Another test runs today's example, so while that has not changed, this one need only elaborate."""
        file = "examples/rtl_testbench/testbench.sv"
        design = ["--assert", "--top-module", "testbench", "-F", self.data / "rtl/cbar.f", file]
        if (self.scratch / file).read_text() == (self.data / file).read_text():
            self.call("verilator", "--lint-only", "--timing", *design)
        else:
            self.call("verilator", "--binary", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", *design)
            self.assertIn("PASSED", self.call("obj_dir/Vtestbench"))

    def test_its_firmware_builds_with_the_kit_and_runs(self):
        demo = self.scratch / "tb/cosim/firmware/demo"
        out = self.build(self.project("project(demo NONE)", f"include({self.data}/firmware/CbarFirmware.cmake)",
                                      f"cbar_firmware(demo SOURCES {demo}/demo.c)"))
        self.assertIn("All checks passed",
                      self.call(self.prefix / "bin/cbar-cosim", out / "demo.elf", "--ptx", demo / "kernels.ptx"))

    def test_its_scenarios_give_their_expected_outputs(self):
        for scenario in [*self.files("examples/*.toml", 7), self.scratch / "verif/formats/scenario.toml"]:
            with self.subTest(scenario.name):
                repair = ["--kernel", "repaired"] if scenario.stem == "hang" else []
                self.assertIn("as expected", self.cbar("run", scenario, *repair))

    def test_its_configurations_keep_every_setting(self):
        for file in self.files("output/*.toml", 2):
            read = tomllib.loads(self.cbar("config", file))
            for section, settings in tomllib.loads(file.read_text()).items():
                self.assertEqual(read[section], read[section] | settings if isinstance(settings, dict) else settings)

    def test_its_traces_pass(self):
        for trace in self.files("verif/traces/*.trace", 16):
            with self.subTest(trace.name):
                self.assertIn("passed on lockstep", self.cbar("replay", trace))

    def test_its_saved_contexts_are_restored_and_the_run_takes_as_long(self):
        for name, cycles, operations in (("exchange", 1719, 96), ("pipeline", 2170, 58)):
            self.assertIn(f"in {cycles} cycles: operations {operations}, expectations met 0, faults 0, lines skipped 0",
                          self.cbar("replay", f"output/{name}.trace"))

    def test_its_waveforms_are_read(self):
        for waveform in self.files("output/hang.*", 2):
            self.assertIn("arrivals 1, waiters {0}", self.cbar("waves", waveform))
