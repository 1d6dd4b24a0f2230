"""The command line: options, exit statuses, and the care that is taken of the user's files."""
import json
import os
import pty
import resource
import signal
import struct
import subprocess
import sys

from program_case import CORPUS, EXAMPLES, ProgramCase

EXCHANGE = EXAMPLES / "cluster_exchange.toml"
INCREMENT = "red.global.add.u32 [%out], 1;"
# Counts to 2^64, so it neither ends nor is a deadlock.
ENDLESS = """mov.u64 %d0, 0;
again: add.u64 %d0, %d0, 1; st.global.u64 [%out], %d0; bar.sync 0; setp.ne.u64 %p0, %d0, 0; @%p0 bra again;"""


class Options(ProgramCase):
    def test_help_lists_commands_options_and_presets(self):
        self.assert_says(self.cbar("--help").stdout, "run", "config")
        self.assert_says(self.cbar("run", "--help").stdout, "--buffer NAME:TYPE:COUNT[:FILE]", "Exit status")
        self.assert_says(self.cbar("config", "--help").stdout, "h100", "fermi", "quad")
        self.assert_says(self.cbar(status=2).stderr, "Usage")

    def test_every_option_is_in_the_manual(self):
        manual = (EXAMPLES.parent / "docs" / "command.md").read_text()
        lines = self.cbar("run", "--help").stdout.splitlines()
        options = [name for line in lines if line.startswith("  --") for name in line.split()[0].split(",")]
        self.assertGreater(len(options), 25)
        self.assertEqual([option for option in options if f"`{option}" not in manual], [])

    def test_a_good_run_writes_nothing_to_standard_error(self):
        self.assertEqual(self.cbar("run", EXCHANGE).stderr, "")
        self.assertEqual(self.cbar("run", EXCHANGE, "--quiet").stdout, "")

    def test_mistakes_are_named_with_their_remedy(self):
        launch = self.kernel(INCREMENT)
        for words, phrase in [
            (["--sede", 1], "did you mean '--seed'?"),
            (["--engine", "modle"], "did you mean 'model'?"),
            (["--config", "a100"], "did you mean 'h100'?"),
            (["--set", "sm.wraps=4"], "did you mean 'sm.warps'?"),
            (["--seed", -1], "out of range"),
            (["--cluster", "1,1,1,1"], "one to three sizes"),
            (["--arg", 1], "takes 1 argument, but 2 were given"),
            (["--buffer", "out:u8:1"], "two buffers are named 'out'"),
            (["--buffer", "big:u64:99999999999"], "out of range"),
            (["--dump", "outt=x.bin"], "did you mean 'out'?"),
            (["--kernel", "other"], "k(u64)"),
            (["--vcd-last", 10], "need --vcd"),
            (["--grid", 2], "--grid"),
        ]:
            with self.subTest(words):
                self.assert_says(self.cbar("run", *launch, *words, status=2).stderr, phrase)
        self.assert_says(self.cbar("rnu", status=2).stderr, "did you mean 'run'?")
        self.assert_says(self.cbar("run", "k.ptx", status=2).stderr, "needs --grid")

    def test_a_negative_argument_is_a_value_and_not_an_option(self):
        def result(n):
            self.cbar("run", CORPUS / "ptx/field.ptx", "--kernel", "halving_exit", "--grid", 1, "--block", 256,
                      "--buffer", "out:u32:1", "--arg", "out", "--arg", n, "--dump", "out=out.txt")
            return (self.folder / "out.txt").read_text()
        self.assertEqual(result(-2), result("0xFFFFFFFE"))
        self.assertNotEqual(result(-2), result(2))

    def test_options_change_a_scenario_of_one_launch_only(self):
        self.cbar("run", EXAMPLES / "hang.toml", "--kernel", "repaired")
        self.assert_says(self.cbar("run", EXAMPLES / "two_devices.toml", "--grid", 2, status=2).stderr, "2 launches")

    def test_the_cycle_limit_gives_status_4(self):
        report = self.report(*self.kernel(ENDLESS), "--max-cycles", 5000, status=4)
        self.assertEqual((report["status"], report["cycles"], report["faults"]), ("cycle_limit", 5000, []))

    def test_the_same_seed_gives_the_same_bytes(self):
        def outputs(seed):
            self.cbar("run", EXCHANGE, "--schedule", "random", "--seed", seed, "--preempt-every", 300,
                      "--json", "r.json", "--timeline", "t.json", "--vcd", "w.vcd", "--record", "p.trace")
            return [(self.folder / name).read_bytes() for name in ("r.json", "t.json", "w.vcd", "p.trace")]
        self.assertEqual(outputs(5), outputs(5))
        self.assertNotEqual(outputs(5)[1], outputs(6)[1])

    def test_a_device_smaller_than_the_rtl_runs_in_lockstep_and_keeps_its_limits(self):
        small = ["--set", "sm.warps=4", "--set", "block.threads=128"]
        self.cbar("run", EXCHANGE, *small)
        self.assert_says(self.cbar("run", EXCHANGE, *small, "--block", 160, status=2).stderr, "128")

    def test_a_setting_may_be_typed_as_a_file_has_it(self):
        self.assertEqual(self.report(EXCHANGE, "--set", "links.up_stages = [1, 2]", "--set", "device.sms = 4"),
                         self.report(EXCHANGE, "--set", "links.up_stages=1,2", "--set", "device.sms=4"))

    def test_control_characters_in_a_files_name_do_not_reach_the_terminal(self):
        self.write("a\x1bb.ptx", "nonsense")
        self.assert_says(self.cbar("run", "a\x1bb.ptx", "--grid", 1, "--block", 1, status=2).stderr, "a?b.ptx:1")

    def test_constants_are_signed_or_unsigned_as_in_ptxas(self):
        cases = {"0xFFFFFFFFFFFFFFFF >> 60": 15, "-1 >> 60U": -1, "(.u64)-1 >> 60": 15, "(.s64)~0 >> 60": -1,
                 "~0 >> 60": 15, "-8 / 2U": 2**63 - 4, "-8 / 2": -4, "-1 < 1U": 0, "-1 < 1": 1, "(-1 | 0) >> 60": -1,
                 "(1 ? -1 : 1U) >> 60": -1, "(-2 % -1) >> 60": 15, "-(1U) >> 60": 15, "((1U == 1U) - 2) >> 60": -1}
        for constant, value in cases.items():
            launch = self.kernel(f"mov.u64 %d0, {constant}; st.u64 [%out], %d0;", block=1)
            self.cbar("run", *launch, "--engine", "tlm", "--dump", "out=out.bin")
            stored = (self.folder / "out.bin").read_bytes()[:8]
            self.assertEqual(int.from_bytes(stored, "little", signed=True), value, constant)

    def test_each_printed_preset_reads_back_as_itself(self):
        for preset in ("default", "h100", "fermi", "quad"):
            printed = self.cbar("config", preset).stdout
            self.write("device.toml", printed)
            self.assertEqual(self.cbar("config", "device.toml").stdout.splitlines()[1:], printed.splitlines()[1:])


class Files(ProgramCase):
    def test_buffers_go_in_and_out_as_text_or_raw(self):
        launch = self.kernel(INCREMENT)[:5]
        self.write("my input.txt", "\ufeff# na\u00efve\r\n0x10,\t-2\r\n3")
        self.cbar("run", *launch, "--buffer", "b:s32:3:my input.txt", "--arg", "b", "--dump", "b=b.txt",
                  "--dump", "b=b.bin")
        self.assertEqual((self.folder / "b.txt").read_text(), "80\n-2\n3\n")
        self.assertEqual((self.folder / "b.bin").read_bytes(), struct.pack("<3i", 80, -2, 3))

    def test_an_output_that_cannot_be_written_is_refused_before_the_run(self):
        for option in ("--json=", "--timeline=", "--record=", "--vcd=", "--dump=out="):
            for path in ("missing/file", "."):
                with self.subTest(option + path):
                    self.assert_says(self.cbar("run", *self.kernel(ENDLESS), option + path, status=2).stderr,
                                     "cannot write")

    def test_a_refused_run_leaves_earlier_outputs_alone(self):
        names = ["r.json", "t.json", "p.trace", "w.vcd", "w.gtkw", "o.bin"]
        for name in names:
            self.write(name, "precious")
        outputs = ["--json", "r.json", "--timeline", "t.json", "--record", "p.trace", "--vcd", "w.vcd",
                   "--dump", "out=o.bin"]
        for mistake in (["--cluster", 3], ["--arg", 1], ["--vcd-sms", 99]):
            self.cbar("run", *self.kernel(INCREMENT), *outputs, *mistake, status=2)
            self.assertEqual({(self.folder / name).read_text() for name in names}, {"precious"})
        self.assertEqual(sorted(os.listdir(self.folder)), sorted(names + ["k.ptx"]))

    def test_an_output_may_not_be_an_input_or_another_output(self):
        launch = self.kernel(INCREMENT)
        self.assert_says(self.cbar("run", *launch, "--json", "./k.ptx", status=2).stderr, "is also the input")
        self.assert_says(self.cbar("run", *launch, "--json", "a", "--timeline", "a", status=2).stderr, "of --json")

    def test_a_buffer_is_updated_in_place_only_by_a_run_that_succeeds(self):
        path = self.write("b.txt", "1\n")
        in_place = ["--buffer", "b:u32:1:b.txt", "--arg", "b", "--dump", "b=b.txt"]
        self.cbar("run", *self.kernel(INCREMENT + "membar.gl; trap;")[:5], *in_place, status=1)
        self.assertEqual(path.read_text(), "1\n")
        self.cbar("run", *self.kernel(INCREMENT)[:5], *in_place)
        self.assertEqual(path.read_text(), "65\n")

    def test_a_failed_write_is_an_error_and_costs_no_other_file(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        for option, name in (("--json", "r.json"), ("--timeline", "t.json"), ("--record", "p.trace"),
                             ("--vcd", "w.vcd")):
            with self.subTest(option):
                self.assert_says(self.cbar("run", EXCHANGE, option, name, status=2, preexec_fn=limit_files).stderr,
                                 name)
        old = self.write("r.json", "precious")
        self.cbar("run", *self.kernel(INCREMENT), "--json", old, "--dump", "out=o.txt", status=2,
                  preexec_fn=limit_files)
        self.assertEqual((old.read_text(), (self.folder / "o.txt").read_text()), ("precious", "64\n0\n0\n0\n"))

    def test_a_terminal_shows_progress_and_ctrl_c_leaves_whole_files(self):
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        words = [*self.kernel(ENDLESS), "--json", "r.json", "--timeline", "t.json", "--vcd", "w.vcd", "--vcd-last", 50]
        with subprocess.Popen([os.environ["CBAR"], "run", *map(str, words)], cwd=self.folder, stderr=its_end,
                              stdout=subprocess.DEVNULL,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
            os.close(its_end)
            shown = os.read(terminal, 1000)
            run.send_signal(signal.SIGINT)
        self.assertIn(b"0 of 1 block done", shown)
        self.assertEqual(run.returncode, 130)
        report = json.loads((self.folder / "r.json").read_text())
        self.assertEqual(report["status"], "interrupted")
        self.assertGreater(len(json.loads((self.folder / "t.json").read_text())["traceEvents"]), 10)
        self.assertIn(f"\n#{10 * report['cycles']}\n", (self.folder / "w.vcd").read_text())


class CudaSource(ProgramCase):
    def test_nvcc_sees_none_of_the_users_names(self):
        launch = self.kernel(INCREMENT)[1:]
        source = self.write("a b;$(c)`d`.cu", "// Compiled by a stand-in for nvcc.")
        self.write("nvcc", f"""#!{sys.executable}
import shutil, sys
open("nvcc.log", "w").write(" ".join(sys.argv) + "\\n" + open(sys.argv[-1]).read())
shutil.copy("k.ptx", sys.argv[sys.argv.index("-o") + 1])
""").chmod(0o755)
        self.assert_says(self.cbar("run", source, *launch, env={"PATH": str(self.folder)}).stdout, "64 0 0 0")
        arguments, text = (self.folder / "nvcc.log").read_text().split("\n", 1)
        self.assertNotIn("$(c)", arguments)
        self.assertIn("stand-in", text)

    def test_a_missing_nvcc_is_explained(self):
        self.write("k.cu", "")
        self.assert_says(self.cbar("run", "k.cu", status=2, env={"PATH": str(self.folder)}).stderr, "cannot start nvcc")
