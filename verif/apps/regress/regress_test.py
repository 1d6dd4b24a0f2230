"""cbar regress and cbar replay, on broken_cbar: an engine that is wrong, crashes or hangs in some seeds."""
import json
import os
import re
import shlex
import signal
import subprocess
import time
from unittest import mock
from xml.etree import ElementTree

from program_case import ROOT, ProgramCase

REPORTS = ("report.html", "junit.xml", "coverage.tsv")
STAND_IN_FOR_SBATCH = """#!/usr/bin/env bash
script=$(cat)
while [[ $1 != --array ]]; do shift; done
[[ $2 =~ ^[0-2](,[0-2])*$ ]] || exit 1
for index in ${2//,/ }; do SLURM_ARRAY_TASK_ID=$index bash -c "$script" >/dev/null; done
echo 1
"""


class RegressTest(ProgramCase):
    def plant(self, bug: str) -> None:
        patch = mock.patch.dict(os.environ, CBAR_PLANT=bug)
        patch.start()
        self.addCleanup(patch.stop)

    def reports(self) -> list[str]:
        return [re.sub(r' time="[\d.]+"', "", (self.folder / "regress-out" / name).read_text()) for name in REPORTS]

    def cases(self, path: str = "regress-out/junit.xml") -> list[ElementTree.Element]:
        return list(ElementTree.parse(self.folder / path).iter("testcase"))

    def reproduce(self, summary: str, *options: object) -> str:
        """Runs the one command that the summary gives, and checks that its trace is short and has waves."""
        (command,) = re.findall(r"reproduce: (.*)", summary)
        words = shlex.split(command)
        self.assertEqual(words[:2], [os.environ["CBAR"], "replay"])
        trace = self.folder / words[2]
        self.assertIn("red_popc", trace.read_text())
        self.assertIn("$enddefinitions", trace.with_suffix(".vcd").read_text())
        return self.cbar(*words[1:], *options, status=3).stderr

    def start_and_wait_for_results(self, *words: str) -> "subprocess.Popen[bytes]":
        run = subprocess.Popen([os.environ["CBAR"], *words], cwd=self.folder, stderr=subprocess.DEVNULL)
        self.addCleanup(run.wait)
        self.addCleanup(run.kill)
        journal = self.folder / "regress-out" / "journal.jsonl"
        while not journal.exists() or journal.read_text().count("\n") < 3:
            self.assertIsNone(run.poll())
            time.sleep(0.002)
        return run

    def test_sound_hardware_passes_and_counts_its_operations(self) -> None:
        run = self.cbar("regress", "--seeds", 3, "--first-seed", 7, "--junit", "j.xml")
        self.assert_says(run.stdout, "3 of 3 seeds passed", "functional coverage")
        self.assertEqual([case.get("name") for case in self.cases("j.xml")], ["seed 7", "seed 8", "seed 9"])
        self.assertTrue(all(float(case.attrib["time"]) > 0 for case in self.cases("j.xml")))
        lines = (self.folder / "regress-out" / "journal.jsonl").read_text().splitlines()
        operations = sum(json.loads(line).get("operations", 0) for line in lines)
        self.assertGreater(operations, 3000)
        self.assert_says(run.stdout, f"{operations} barrier operations")

    def test_a_soak_adds_operations_and_is_part_of_the_run(self) -> None:
        def operations(soak: int) -> int:
            run = self.cbar("regress", "--seeds", 1, "--shard", "1/1", "--soak", soak, "--out", soak)
            return int(re.findall(r"(\d+) barrier operations", run.stdout)[0])

        self.assertGreater(operations(40000), operations(0) + 30000)
        self.assert_says(self.cbar("regress", "--merge", 0, "--merge", 40000, status=2).stderr, "not shards of one run")
        self.plant("wrong")
        self.cbar("regress", "--seeds", 12, "--soak", 10, "--shrink", 0, status=3)
        self.assertIn("--soak 10 ", self.reports()[REPORTS.index("junit.xml")])

    def test_wrong_seeds_form_one_group_with_a_short_trace(self) -> None:
        self.plant("wrong")
        run = self.cbar("regress", "--seeds", 12, "--out", "my out", status=3)
        failed = [case for case in self.cases("my out/junit.xml") if case.find("failure") is not None]
        self.assertTrue(1 < len(failed) < 12)
        self.assertLess(int(re.findall(r"lines to (\d+)", run.stdout)[0]), 40)
        self.assertIn("scoreboard", self.reproduce(run.stdout))

    def test_a_crash_is_survived_and_shrunk(self) -> None:
        self.plant("crash")
        run = self.cbar("regress", "--seeds", 8, status=3)
        self.assertEqual(len(self.cases()), 8)
        self.assert_says(self.reproduce(run.stdout), "the engine crashes in cycle", "Aborted")

    def test_a_failure_in_the_first_cycle_has_a_trace_and_waves(self) -> None:
        self.plant("reset")
        run = self.cbar("regress", "--seeds", 1, status=3)
        self.assert_says(run.stdout, "cycle 0", "lines to 1", "waves: regress-out/seed-1.vcd")
        self.assertIn("$enddefinitions", (self.folder / "regress-out/seed-1.vcd").read_text())
        self.assert_says(self.cbar("replay", "regress-out/seed-1.trace", status=3).stderr, "cycle 0")

    def test_every_report_of_a_mismatch_gives_both_values(self) -> None:
        self.plant("reset")
        self.cbar("regress", "--seeds", 2, status=3)
        for report in self.reports()[:2]:
            self.assertEqual(set(re.findall(r"waiting is (.*?) in the model and (.*?) in", report)), {("0x0", "0x5")})

    def test_a_crash_in_the_reset_has_a_trace(self) -> None:
        self.plant("reset_crash")
        self.assert_says(self.cbar("regress", "--seeds", 1, status=3).stdout, "replay regress-out/seed-1.trace")
        self.assert_says(self.cbar("replay", "regress-out/seed-1.trace", status=3).stderr, "crashes in cycle 0")

    def test_slurm_arrays_stay_below_the_largest_size(self) -> None:
        self.write("scontrol", "#!/bin/sh\necho 'MaxArraySize            = 3'\n").chmod(0o755)
        self.write("sbatch", STAND_IN_FOR_SBATCH).chmod(0o755)
        run = subprocess.run([ROOT / "scripts/regress-slurm", "--cbar", os.environ["CBAR"], "--seeds=7", "--tasks=7"],
                             cwd=self.folder, capture_output=True, text=True,
                             env=os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"})
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assert_says(run.stdout, "7 of 7 seeds passed")

    def test_a_hang_is_survived_and_shrunk(self) -> None:
        self.plant("hang")
        run = self.cbar("regress", "--seeds", 4, "--timeout", 2, status=3)
        self.assertEqual(len(self.cases()), 4)
        self.assertIn("the engine hangs in cycle", self.reproduce(run.stdout, "--timeout", 1))

    def test_merged_shards_give_the_report_of_one_run(self) -> None:
        self.plant("wrong")
        whole = self.cbar("regress", "--seeds", 7, "--jobs", 1, status=3).stdout
        reports = self.reports()
        (self.folder / "regress-out").rename(self.folder / "one")
        for shard, out in ((0, "a"), (1, "a"), (2, "b")):
            subprocess.run([os.environ["CBAR"], "regress", "--seeds=7", f"--shard={shard}/3", f"--out={out}"],
                           cwd=self.folder, capture_output=True)
        merged = self.cbar("regress", "--merge", "a", "--merge", "b", status=3).stdout
        self.assertEqual((merged, self.reports()), (whole, reports))
        self.reproduce(merged)

    def test_a_missing_or_foreign_shard_does_not_pass(self) -> None:
        self.cbar("regress", "--seeds", 2, "--shard", "1/2")
        self.assert_says(self.cbar("regress", "--merge", "regress-out", status=2).stdout, "1 were not run")
        self.assertIsNotNone(self.cases()[-1].find("error"))
        self.cbar("regress", "--seeds", 3, "--shard", "2/2")
        self.assert_says(self.cbar("regress", "--merge", "regress-out", status=2).stderr, "not shards of one run")

    def test_an_interrupted_or_killed_run_continues(self) -> None:
        words = ("regress", "--seeds=30", "--jobs=1")
        self.cbar(*words)
        reports = self.reports()
        journal = self.folder / "regress-out" / "journal.jsonl"
        for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
            journal.unlink()
            run = self.start_and_wait_for_results(*words)
            run.send_signal(number)
            self.assertEqual(run.wait(), status)
            with journal.open("a") as file:
                file.write('{"seed": 2')
            self.assertIn("continuing", self.cbar(*words).stderr)
            self.assertEqual(self.reports(), reports)

    def test_a_damaged_journal_is_refused_or_shown_as_text(self) -> None:
        self.cbar("regress", "--seeds", 1)
        journal = self.folder / "regress-out/journal.jsonl"
        sound = journal.read_text()
        point = self.cbar("regress", "--list-coverage").stdout.split()[0]
        journal.write_text(sound.replace(f'"{point}"', '"<script>"'))
        self.cbar("regress", "--merge", "regress-out")
        self.assertIn("&#60;script&#62;", (self.folder / "regress-out/report.html").read_text())
        journal.write_text(sound.replace(f'"{point}"', "[" * 40000 + "]" * 40000))
        self.assert_says(self.cbar("regress", "--merge", "regress-out", status=2).stderr, "not a line")

    def test_two_runs_do_not_share_a_journal(self) -> None:
        self.start_and_wait_for_results("regress", "--seeds=100000", "--jobs=1")
        self.assert_says(self.cbar("regress", "--seeds", 1, status=2).stderr, "another regression")

    def test_bad_options_are_refused(self) -> None:
        self.write("file", "")
        self.write("k.ptx", "")
        for words, phrase in (([], "--seeds"), (["--seeds=0"], "out of range"), (["--seeds=1", "--shard=3"], "I/N"),
                              (["--seeds=1", "--shard=3/2"], "out of range"), (["--merge=."], "no journal"),
                              (["--seeds=1", "--junit=k.ptx"], "a source or input file"),
                              (["--seeds=1", "--out=file"], "cannot make"), (["--seeds=1", "--junit=no/j"], "no/j")):
            self.assert_says(self.cbar("regress", *words, status=2).stderr, phrase)

    def test_replay_tells_an_unmet_expectation_from_bad_input(self) -> None:
        start = "\ufeffcbar-trace 1\r\nlaunch\twarps=0\r\nred_popc warp=0 mask=0-2\r\n"
        self.cbar("replay", self.write("t", start + "expect wake warps=0 result=3\r\n"))
        run = self.cbar("replay", self.write("t", start + "expect wake warps=0 result=4\r\n"), status=1)
        self.assert_says(run.stderr, "t:4: warp 0 wakes with the result 3")
        self.assert_says(self.cbar("replay", self.write("t", start + "snyc warp=0"), status=2).stderr, "t:4:", "'sync'")
        self.assert_says(self.cbar("replay", "t", "--vcd", "t", status=2).stderr, "overwrite")
