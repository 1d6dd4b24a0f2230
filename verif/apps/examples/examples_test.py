"""Every example gives its expected outputs, and shows what it is meant to show."""
import re

from program_case import EXAMPLES, ProgramCase


class Examples(ProgramCase):
    def test_every_scenario_gives_its_expected_outputs_on_every_engine(self):
        scenarios = sorted(EXAMPLES.glob("*.toml"))
        self.assertEqual([path.stem for path in scenarios], sorted(path.stem for path in EXAMPLES.glob("*.cu")))
        for scenario in scenarios:
            repair = ["--kernel", "repaired"] if scenario.stem == "hang" else []
            for engine in ("tlm", "model", "rtl", "lockstep"):
                with self.subTest(scenario=scenario.name, engine=engine):
                    report = self.report(scenario, *repair, "--engine", engine, "--strict")
                    self.assertIn(True, [buffer["as_expected"] for buffer in report["buffers"]])

    def test_the_main_example_tells_result_waits_agreement_and_waveform(self):
        summary = self.cbar("run", EXAMPLES / "cluster_exchange.toml", "--vcd", "run.vcd").stdout
        self.assert_says(summary, "31 54 76 97 as expected", "cluster_exchange.cu:21 cluster_wait",
                         "The model and the RTL agreed on every cycle", "Waveform: run.vcd")

    def test_blocks_that_are_early_work_while_the_barrier_is_closed(self):
        self.cbar("run", EXAMPLES / "split_barrier.toml", "--dump", "early=early.txt")
        *punctual, late = map(int, (self.folder / "early.txt").read_text().split())
        self.assertGreater(min(punctual), 10)
        self.assertLessEqual(late, 1)

    def test_more_warps_hide_memory_latency(self):
        one, four, many = (launch["ended"] for launch in self.report(EXAMPLES / "latency_hiding.toml")["launches"])
        self.assertGreater(one, 3.5 * four)
        self.assertGreater(four, 6 * many)

    def test_the_display_is_on_time_only_with_instruction_level_preemption(self):
        scenario = EXAMPLES / "display_deadline.toml"
        met = self.report(scenario)
        self.assertEqual([launch["late"] for launch in met["launches"][1:]], [False] * 3)
        self.assertEqual(met["preemptions"], 3)
        missed = self.report(scenario, "--preemption", "block", "--strict", status=1)
        self.assertEqual((missed["faults"][0]["kind"], missed["preemptions"]), ("deadline_missed", 0))

    def test_the_manual_shows_the_real_report_of_the_hang(self):
        message = self.cbar("run", EXAMPLES / "hang.toml", status=1).stderr.replace(f"{EXAMPLES.parent}/", "")
        manual = (EXAMPLES.parent / "docs" / "debugging.md").read_text()
        self.assertIn(re.sub(r"cycle \d+", "", message.strip()), re.sub(r"cycle \d+", "", manual))
