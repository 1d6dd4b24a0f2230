"""The waves of a firmware run, as `cbar waves` reads them, and the cycles that they open on."""
import os
import re
import subprocess

from cosim_case import CosimTest


class Waves(CosimTest):
    def history(self, name):
        """The cycle and the value of each change."""
        run = subprocess.run([os.environ["CBAR"], "waves", "run.vcd", "--history", name], cwd=self.folder,
                             capture_output=True, text=True, check=True)
        return [(int(cycle), value) for cycle, value in (row.split(maxsplit=1) for row in run.stdout.splitlines()[1:])]

    def assert_opens_shortly_before(self, cycle):
        start = int(re.search(r"\[timestart\] (\d+)", (self.folder / "run.gtkw").read_text())[1]) // 1000
        self.assertIn(cycle - start, range(1, 200))

    def test_a_run_opens_on_its_first_job_and_each_access_has_a_width(self):
        log = self.cosim("--engine", "model", "--vcd", "run.vcd", "--log-registers").stderr
        job = self.history("jobs.job0")
        self.assertEqual([value.partition(":")[0] for _, value in job[:4]], ["-", "queued", "running", "done"])
        self.assert_opens_shortly_before(job[1][0])
        self.assertIn("the device's interrupt", [value for _, value in self.history("processor.trap")])

        valid = self.history("bus.valid")[1:]
        busy = {cycle for (begin, _), (end, _) in zip(valid[::2], valid[1::2]) for cycle in range(begin, end)}
        logged = {int(cycle) for cycle in re.findall(r"(\d+) +(?:read|write) ", log)}
        self.assertGreater(len(logged), 100)
        self.assertLessEqual(logged, busy)

    def test_a_trap_is_marked_and_opened_on(self):
        self.scenario("writes_read_only", "--vcd", "run.vcd")
        cycle, cause = self.history("processor.trap")[1]
        self.assertEqual(cause, "a bus error")
        self.assertIn((cycle, "trap"), self.history("notes.marker"))
        self.assertIn("read-only", self.history("notes.cause")[0][1])
        self.assertEqual(self.history("bus.error")[1:3], [(cycle - 1, "1"), (cycle, "0")])
        self.assert_opens_shortly_before(cycle)
