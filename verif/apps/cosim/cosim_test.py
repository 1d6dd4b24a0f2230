"""The demonstration, the driver, firmware that fails, and bad input."""
import os
import random
import re
import signal
import struct
import subprocess

from cosim_case import ENGINES, HERE, PLACEHOLDER, PROGRAM, SCENARIOS, CosimTest


class Demonstration(CosimTest):
    def test_gives_the_same_checked_results_on_every_engine(self):
        cycles = {}
        for engine in ENGINES:
            with self.subTest(engine):
                run = self.cosim("--engine", engine, "--json", "report.json")
                self.assertEqual(run.returncode, 0, run.stderr)
                self.assertEqual(run.stdout.partition("\n")[2], (HERE / "demo.txt").read_text())
                report = self.report()
                self.assertEqual((report["format"], report["status"], report["engine"]), (1, "success", engine))
                self.assertEqual([job["state"] for job in report["firmware"]["jobs"]],
                                 ["done", "done", "done", "done", "killed", "done", "done", "done"])
                self.assertEqual(report["preemptions"], 2)
                cycles[engine] = report["cycles"]
        self.assertEqual(cycles["model"], cycles["rtl"])
        self.assertEqual(cycles["model"], cycles["lockstep"])

    def test_repeats_byte_for_byte(self):
        def everything():
            run = self.cosim("--json", "report.json", "--vcd", "run.vcd", "--log-registers", "--log-pc")
            return run.stdout, run.stderr, self.report(), (self.folder / "run.vcd").read_bytes()
        self.assertTrue(everything() == everything())

    def test_logs_registers_by_name_and_the_pc_by_symbol(self):
        log = self.cosim("--engine", "tlm", "--log-registers", "--log-pc").stderr
        self.assertRegex(log, r"\d+ +read +ID +0xcba20001")
        self.assertRegex(log, r"\d+ +write +COMMAND +0x00000404 +job=4 action=kill\n")
        self.assertRegex(log, r"\d+ +read +JOB_INTR_STATE +0x00000002 +preempted\n")
        self.assertRegex(log, r"\d+ +write +JOB_WATCHDOG +0x00001388")
        self.assertRegex(log, r"\d+ +read +NAMED_WAITERS\[3\]\.lo +0x0*[1248]0*\n")
        self.assertRegex(log, r"\d+ +pc +0x8[0-9a-f]{7} \(cbar_trap\)")

    def test_puts_the_bus_and_the_interrupt_beside_the_barriers(self):
        self.assertEqual(self.cosim("--vcd", "run.vcd").returncode, 0)
        vcd = (self.folder / "run.vcd").read_text()
        self.assertLessEqual({"model", "rtl", "bus", "processor", "interrupts"},
                             set(re.findall(r"\$scope module (\w+)", vcd)))
        code = re.search(r"\$scope module interrupts.*?\$var \w+ 1 (\S+) device", vcd, re.DOTALL)[1]
        self.assertGreaterEqual(vcd.count(f"\n1{code}\n"), 10, "eight jobs end, and two are preempted")
        self.assertTrue((self.folder / "run.gtkw").exists())


class Driver(CosimTest):
    def test_prints_numbers_and_text(self):
        self.expect("prints", ["-12|  -12|-0012|4000000000|0000beef|123456789abcdef|-9223372036854775808|  ab|z|%"])

    def test_exceptions_are_precise_and_reach_a_handler(self):
        self.expect("survives_exceptions", [
            "exception 5, value 20000000", "exception 7, value 20000004", "exception 11, value 0",
            "exception 3, value 0", "exception 2, value 0", "the register is still 20000000"])

    def test_a_long_sleep_takes_no_instructions(self):
        self.expect("keeps_time", ["slept 8589000 thousand, mcycleh 2, few instructions"])

    def test_interrupts_reach_a_busy_processor(self):
        self.expect("is_interrupted_while_busy", ["heard 403"])

    def test_the_timer_calls_its_hook_beside_a_sleep(self):
        self.expect("has_a_periodic_timer", ["10 ticks"])

    def test_a_handler_may_use_the_driver_while_the_main_program_does(self):
        self.expect("uses_the_driver_in_a_handler", ["0 wrong here, 0 there, depth 1"], ["tlm", "model"])

    def test_arguments_of_each_size_and_structures_reach_the_kernel(self):
        self.expect("passes_arguments", ["done", f"sum {128 * 11111}, no room 1"])

    def test_a_bad_launch_is_refused_with_its_reason(self):
        run = self.expect("has_launches_refused", ["refused"] * 5)
        for reason in ["no_such_kernel", "LAUNCH_ARGUMENT_COUNT is 0", "LAUNCH_ARGUMENTS is at 0x00000000",
                       "LAUNCH_NAME is at 0x40000000", "2000"]:
            self.assertIn(reason, run.stderr)

    def test_a_kernel_fault_interrupts_and_the_device_goes_on(self):
        self.expect("handles_faults", ["faulted", "bad_barrier_id in warp 1 of rank 1, lanes ffffffff, frozen 1",
                                       "killed", "faulted", "bad_address", "killed", "done"], ENGINES)
        self.assertEqual([fault["kind"] for fault in self.report()["faults"]], ["bad_barrier_id", "bad_address"])

    def test_a_bug_in_the_rtl_ends_the_run_with_a_mismatch(self):
        self.program = os.environ["CBAR_COSIM_EARLY_RELEASE"]
        run = self.scenario("handles_faults")
        self.assertEqual((run.returncode, self.report()["faults"][-1]["kind"]), (3, "mismatch"), run.stderr)

    def test_a_full_queue_has_room_again_after_a_kill(self):
        self.expect("fills_the_queue", ["16 jobs", "preempted", "killed", "killed", "job 3", "done"])


class FaultyFirmware(CosimTest):
    CASES = [
        ("exits_with_seven", "firmware_exit", "status 7", "cbar_exit"),
        ("is_not_a_scenario", "firmware_exit", "status 101", "_exit"),
        ("illegal", "firmware_trap", "illegal instruction", "illegal"),
        ("breaks", "firmware_trap", "breakpoint", "breaks"),
        ("calls_the_environment", "firmware_trap", "ecall", "calls_the_environment"),
        ("reads_nothing", "firmware_trap", "0x20000000 failed because nothing is there", "reads_nothing"),
        ("reads_reserved", "firmware_trap", "0x40000ffc failed because nothing is there", "reads_reserved"),
        ("reads_a_byte", "firmware_trap", "whole words", "reads_a_byte"),
        ("reads_askew", "firmware_trap", "misaligned load", "reads_askew"),
        ("writes_read_only", "firmware_trap", "read-only", "writes_read_only"),
        ("launches_a_job_twice", "firmware_trap", "refuses the value", "launches_a_job_twice"),
        ("jumps_away", "firmware_trap", "(jumps_away", "no symbol"),
        ("loses_its_stack", "firmware_trap", "handler cannot start", "cbar_trap"),
        ("has_no_vector", "firmware_trap", "timer interrupt", "cbar_sleep"),
        ("sleeps_masked", "firmware_asleep", "mie enables no interrupt", "sleeps_masked"),
        ("waits_for_a_deadlock", "firmware_asleep", "(wait_for_nobody) is running", "cbar_sleep"),
        ("waits_for_a_poller", "firmware_asleep", "(poll) is running", "cbar_sleep"),
    ]

    def test_ends_with_status_1_and_its_place(self):
        for name, kind, words, function in self.CASES:
            with self.subTest(name):
                run = self.scenario(name)
                self.assertEqual(run.returncode, 1, run.stderr)
                self.assertIn(words, run.stderr)
                self.assertRegex(run.stderr, rf"pc is 0x[0-9a-f]{{8}} \({function}")
                fault = self.report()["faults"][-1]
                self.assertEqual(fault["kind"], kind)
                self.assertTrue(fault["place"]["symbol"].startswith(function))

    def test_a_failure_inside_the_driver_names_its_callers(self):
        self.assertRegex(self.scenario("exits_with_seven").stderr, r"\), from exits_with_seven\S+ from main")
        self.assertRegex(self.scenario("waits_for_a_deadlock").stderr,
                         r"\), from cbar_wait\S+ from waits_for_a_deadlock\S+ from main")

    def test_a_failure_names_source_lines_through_inlined_code_the_c_library_and_a_trap(self):
        source = (HERE / "scenarios.c").read_text().splitlines()
        for name, functions in [("reads_nothing", "cbar_read reads_nothing main"),
                                ("kills_no_job", "cbar_exit .* command cbar_kill kills_no_job main"),
                                ("fails_in_a_handler", "cbar_exit cbar_on_exception .* fails_in_a_handler main")]:
            with self.subTest(name):
                run = self.scenario(name, "--engine", "tlm")
                frames = self.report()["firmware"]["place"]["backtrace"]
                self.assertRegex(" ".join(frame["function"] for frame in frames), functions)
                line = int(re.search(rf"in {name}, at .*scenarios.c:(\d+)", run.stderr)[1])
                self.assertIn(f"SCENARIO({name})", source[line - 1])

    def test_the_cycle_limit_ends_an_endless_loop(self):
        run = self.scenario("spins", "--max-cycles", "100000")
        self.assertEqual((run.returncode, self.report()["status"], self.report()["cycles"]), (4, "cycle_limit", 100000))
        self.assertIn("(spins", run.stderr)

    def test_ctrl_c_ends_an_endless_loop_with_a_report(self):
        arguments = [PROGRAM, self.scenario_firmware("spins"), "--log-pc", "--json", "report.json"]
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, cwd=self.folder) as process:
            next(line for line in process.stderr if "(spins)" in line)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(timeout=60), 130)
        self.assertEqual(self.report()["status"], "interrupted")


def patched(offset, layout, value):
    image = bytearray(SCENARIOS)
    struct.pack_into(layout, image, offset, value)
    return image


class BadInput(CosimTest):
    def expect_refusal(self, words, *arguments):
        run = self.cosim(*arguments)
        self.assertEqual((run.returncode, run.stdout), (2, ""), run.stderr)
        self.assertIn(words, run.stderr)

    def test_a_wrong_or_damaged_elf_file_is_refused(self):
        table, = struct.unpack_from("<I", SCENARIOS, 28)
        loaded = [at for at in range(table, table + 32 * SCENARIOS[44], 32) if SCENARIOS[at:at + 4] == b"\1\0\0\0"]
        cases = [("not an ELF file", b""), ("not an ELF file", b"int main() {}\n"), ("damaged", SCENARIOS[:20]),
                 ("damaged", SCENARIOS[:len(SCENARIOS) // 2]), ("not for RISC-V", patched(18, "<H", 62)),
                 ("64-bit", patched(4, "B", 2)), ("not an executable", patched(16, "<H", 1)),
                 ("floating-point", patched(36, "<I", 5)), ("entry point", patched(24, "<I", 0x1000)),
                 ("damaged", patched(loaded[0] + 4, "<I", 0xfffff000)),
                 ("not in memory", patched(loaded[-1] + 12, "<I", 0x40000000)),
                 ("not in memory", patched(loaded[-1] + 20, "<I", 0x7fffffff))]
        for words, contents in cases:
            with self.subTest(words):
                self.expect_refusal(words, self.firmware(contents), "--engine", "tlm")
        self.expect_refusal("not an ELF file", "/dev/zero")

    def test_missing_inputs_and_unwritable_outputs_are_refused_before_the_run(self):
        self.expect_refusal("absent.elf", "absent.elf")
        self.expect_refusal("absent.ptx", "--ptx", "absent.ptx")
        self.expect_refusal("absent/report.json", "--json", "absent/report.json")
        self.expect_refusal("absent/run.vcd", "--vcd", "absent/run.vcd")
        self.expect_refusal("lockstep", "--engine", "fast")

    def test_an_output_never_replaces_an_input(self):
        self.expect_refusal("firmware.elf", self.firmware(SCENARIOS), "--json", "./firmware.elf")
        self.assertEqual((self.folder / "firmware.elf").read_bytes(), SCENARIOS)

    def test_random_damage_never_crashes_the_program(self):
        dice = random.Random(1)
        code = SCENARIOS.index(PLACEHOLDER)
        for attempt in range(int(os.environ.get("CBAR_ATTEMPTS", 60))):
            image = bytearray(SCENARIOS.replace(PLACEHOLDER, b"handles_faults".ljust(32, b"\0")))
            start, end, count = dice.choice([(0, 150, 2), (len(image) - 900, len(image), 10), (0x1000, code, 40)])
            for _ in range(count):
                image[dice.randrange(start, end)] = dice.randrange(256)
            run = self.cosim(self.firmware(image), "--ptx", HERE / "kernels.ptx", "--engine", "tlm",
                             "--max-cycles", "100000")
            self.assertIn(run.returncode, (0, 1, 2, 4), f"attempt {attempt}: {run.stderr}")


class ReleasedFirmware(CosimTest):
    """The demonstration, as the kit of version 0.1 built it."""

    def test_runs_unchanged(self):
        for engine in ("tlm", "lockstep"):
            with self.subTest(engine):
                run = self.cosim(HERE / "released/demo.elf", "--ptx", HERE / "released/kernels.ptx", "--engine", engine)
                self.assertEqual(run.returncode, 0, run.stderr)
                self.assertEqual(run.stdout.partition("\n")[2], (HERE / "released/demo.txt").read_text())
