"""A run that is killed, or that fills the disk, loses no waves."""
import os
import re
import resource
import subprocess
import time

from program_case import ProgramCase

ROUNDS = "again: bar.sync 0; red.global.add.u32 [%out], 1; bra again;"


class Recovery(ProgramCase):
    def start(self, *words):
        run = subprocess.Popen([os.environ["CBAR"], "run", *map(str, words)], cwd=self.folder)
        self.addCleanup(run.wait)
        self.addCleanup(run.kill)
        return run

    def wait_until(self, holds):
        deadline = time.monotonic() + 100
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def kill_run(self, name, *options, journal=".partial"):
        run = self.start(*self.kernel(ROUNDS), "--vcd", name, *options)
        changes = self.folder / (name + journal)
        self.wait_until(lambda: any(path.name != "changes.0" or path.stat().st_size > 200_000
                                    for path in changes.glob("changes.*")))
        self.assert_says(self.cbar("waves", name, "--recover", status=2).stderr, "still going")
        run.kill()
        run.wait()

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_the_recovered_waves_are_those_of_a_whole_run_up_to_the_kill(self):
        for name, options in (("a.vcd", []), ("b.fst", []), ("c.vcd", ["--vcd-last", 500])):
            with self.subTest(name):
                self.kill_run(name, *options)
                self.assert_says(self.cbar("waves", name, status=2).stderr, "--recover")
                self.assert_says(self.cbar("waves", name, "--recover").stdout, f"Waveform: {name}")
                self.assertFalse((self.folder / f"{name}.partial").exists())
                killed = int(re.findall(r"marker in cycle (\d+) +killed", self.cbar("waves", name).stdout)[0])
                first = killed - 499 if options else 0
                self.cbar("run", *self.kernel(ROUNDS), "--max-cycles", killed + 100, "--vcd", "whole.fst", status=4)
                self.assert_says(self.cbar("waves", name, "--diff", "whole.fst", "--to", killed).stdout,
                                 f"no difference in cycles {first} to {killed}")

    def test_the_last_cycles_lose_no_change_where_one_part_of_the_journal_follows_another(self):
        launch = [*self.kernel(ROUNDS), "--max-cycles", 10_000]
        self.cbar("run", *launch, "--vcd", "whole.fst", status=4)
        for cycles in range(3000, 3004):
            self.cbar("run", *launch, "--vcd", "last.fst", "--vcd-last", cycles, status=4)
            self.assert_says(self.cbar("waves", "last.fst", "--diff", "whole.fst").stdout, "no difference")

    def test_cycles_that_were_never_flushed_are_recovered(self):
        spin = "bar.sync 0; again: red.global.add.u32 [%out], 1; bra again;"
        run = self.start(*self.kernel(spin), "--vcd", "w.vcd")
        changes = self.folder / "w.vcd.partial/changes.0"
        self.wait_until(lambda: changes.exists() and int.from_bytes(changes.read_bytes()[32:40], "little") > 1000)
        run.kill()
        run.wait()
        self.cbar("waves", "w.vcd.partial/", "--recover")
        self.assert_says(self.cbar("waves", "w.vcd", "--history", "sm0.slot0.warp0").stdout, "barrier_0")

    def test_a_journal_stays_until_a_waveform_takes_its_place(self):
        self.kill_run("w.vcd")
        self.kill_run("w.vcd", journal=".partial.1")
        self.cbar("run", *self.kernel(""), "--vcd", "w.vcd", "--vcd-sms", 99, status=2)
        self.assertEqual(self.names(), ["k.ptx", "w.vcd.partial", "w.vcd.partial.1"])
        self.cbar("run", *self.kernel(""), "--vcd", "w.vcd")
        self.assertEqual(self.names(), ["k.ptx", "w.gtkw", "w.vcd"])
        self.assert_says(self.cbar("waves", "w.vcd", "--recover", status=2).stderr, "no killed run")

    def test_a_damaged_journal_is_refused_and_kept(self):
        self.kill_run("w.vcd")
        os.truncate(self.folder / "w.vcd.partial/changes.0", 100_000)
        self.assert_says(self.cbar("waves", "w.vcd", "--recover", status=2).stderr, "cut short")
        self.assertEqual(self.names(), ["k.ptx", "w.vcd.partial"])

    def test_a_disk_that_fills_at_any_stage_keeps_the_earlier_files(self):
        launch = [*self.kernel(ROUNDS), "--max-cycles", 20_000]
        for stage, name, room in (("start", "w.vcd", 1000), ("run", "w.fst", 100_000), ("export", "w.vcd", None)):
            with self.subTest(stage):
                self.cbar("run", *launch, "--vcd", name, status=4)
                before = {path: path.read_bytes() for path in self.folder.iterdir()}
                limit = (room or len(before[self.folder / name]) - 10,) * 2
                run = self.cbar("run", *launch, "--vcd", name, status=2,
                                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
                self.assert_says(run.stderr, f"cannot write '{name}': File too large")
                self.assertTrue({path: path.read_bytes() for path in self.folder.iterdir()} == before)
