"""cbar sweep."""
import csv
import io
import os
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from program_case import EXAMPLES, ProgramCase

SVG = "{http://www.w3.org/2000/svg}"
TEN_BARRIERS = "bar.sync 0;\n" * 10
CLUSTER_BARRIER = "barrier.cluster.arrive;\nbarrier.cluster.wait;"


class Sweeps(ProgramCase):
    def rows(self, *words, status=0):
        return list(csv.DictReader(io.StringIO(self.cbar("sweep", *words, "--csv", "-", status=status).stdout)))

    def test_each_row_is_what_a_run_with_its_values_reports(self):
        scenario = EXAMPLES / "cluster_exchange.toml"
        rows = self.rows(scenario, "--vary", "latency.cluster=0,50", "--vary", "schedule=oldest,random", "--jobs", 2)
        self.assertEqual([(row["latency.cluster"], row["schedule"]) for row in rows],
                         [("0", "oldest"), ("50", "oldest"), ("0", "random"), ("50", "random")])
        for row in rows:
            report = self.report(scenario, "--set", f"latency.cluster={row['latency.cluster']}",
                                 "--schedule", row["schedule"])
            for key in ("cycles", "warp_instructions", "barrier_operations", "status"):
                self.assertEqual(row[key], str(report[key]))
            self.assertEqual(int(row["cycles_lost"]), sum(site["cycles"] for site in report["barrier_sites"]))
            self.assertLess(int(row["cycles_lost"]), int(row["warp_cycles"]))

    def test_a_latency_is_paid_at_each_barrier(self):
        rows = self.rows(*self.kernel(TEN_BARRIERS), "--set", "latency.barrier=7", "--vary", "latency.barrier=0..40:20")
        cycles = [int(row["cycles"]) for row in rows]
        self.assertEqual([each - cycles[0] for each in cycles], [0, 200, 400])

    def test_a_link_stage_costs_a_cluster_barrier_one_cycle(self):
        rows = self.rows(*self.kernel(CLUSTER_BARRIER, grid=2), "--cluster", 2, "--vary", "links.up_stages=4,8",
                         "--engine", "lockstep")
        self.assertEqual(int(rows[1]["cycles_lost"]) - int(rows[0]["cycles_lost"]), 4 * int(rows[0]["waits"]))

    def test_shapes_vary_and_a_launch_that_cannot_run_fails_only_its_row(self):
        launch = self.kernel(CLUSTER_BARRIER)
        launch[2] = "4,2"
        run = self.cbar("sweep", *launch, "--vary", "cluster=3,2x2,4", "--csv", "out.csv", status=2)
        rows = list(csv.DictReader(io.StringIO((self.folder / "out.csv").read_text())))
        self.assertEqual([(row["cluster"], row["status"], row["waits"]) for row in rows],
                         [("3", "refused", ""), ("2x2", "success", "16"), ("4", "success", "16")])
        self.assertRegex(run.stderr, r"^cluster=3: .*cluster")
        self.assert_says(run.stdout, "cluster Cycles Change Cycles lost Share Mean wait", "3 - - - - - refused",
                         "+0.0%")

    def test_a_hang_and_a_cycle_limit_have_the_statuses_of_a_run(self):
        run = self.cbar("sweep", *self.kernel("bar.sync 1, 64;"), "--vary", "block=64,96", status=1)
        self.assert_says(run.stderr, "block=96: deadlock")
        rows = self.rows(*self.kernel(TEN_BARRIERS), "--vary", "latency.barrier=0,1000", "--max-cycles", 900, status=4)
        self.assertEqual([row["status"] for row in rows], ["success", "cycle_limit"])

    def test_the_plot_has_each_point_to_scale_and_names_its_curves(self):
        self.write("a<&\".toml", "format = 1\n")
        self.cbar("sweep", *self.kernel(TEN_BARRIERS), "--vary", "latency.barrier=0,10,40",
                  "--vary", "config=default,a<&\".toml", "--plot", "out.svg", "--csv", "out.csv")
        picture = ElementTree.parse(self.folder / "out.svg").getroot()
        self.assertIn("config=a<&\".toml", [text.text for text in picture.iter(SVG + "text")])
        self.assertEqual(list(csv.reader(io.StringIO((self.folder / "out.csv").read_text())))[-1][1], "a<&\".toml")
        dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in picture.iter(SVG + "circle")]
        self.assertEqual(len(dots), 12)
        for along in (0, 1):
            first, second, third = (dot[along] for dot in dots[:3])
            self.assertAlmostEqual((third - first) / (second - first), 4, places=1)

    def test_mistakes_are_refused_before_anything_is_written(self):
        launch = self.kernel(TEN_BARRIERS)
        self.write("in.csv", "1\n")
        for words, phrase in [
            ([], "--vary says what to sweep"),
            (["--vary", "latency.barier=1"], "did you mean 'latency.barrier'?"),
            (["--vary", "cluster"], "expected NAME=VALUES"),
            (["--vary", "cluster=1,,2"], "a value is empty"),
            (["--vary", "seed=5..2"], "seed=5..2"),
            (["--vary", "seed=1..9:0"], "seed=1..9:0"),
            (["--vary", "seed=0..4000000000"], "limited to 4,096 runs"),
            (["--vary", "seed=1..100", "--vary", "shared=1..100"], "limited to 4,096 runs"),
            (["--vary", "seed=1", "--vary", "seed=2"], "names seed twice"),
            (["--vary", "schedule=oldest,newest"], "schedule=newest"),
            (["--vary", "latency.alu=4,0"], "latency.alu=0"),
            (["--vary", "kernel=a,b"], "'b'"),
            (["--vary", "seed=1", "--plot", "out.png"], "has to end in .svg"),
            (["--vary", "seed=1", "--buffer", "in:u32:1:in.csv"], "also the input of a buffer"),
        ]:
            with self.subTest(words):
                self.assert_says(self.cbar("sweep", *launch, *words, "--csv", "in.csv", status=2).stderr, phrase)
                self.assertEqual((self.folder / "in.csv").read_text(), "1\n")

    def test_an_interrupted_sweep_still_writes_its_table(self):
        os.mkfifo(self.folder / "slow.txt")
        words = [*self.kernel(TEN_BARRIERS), "--buffer", "in:u32:1:slow.txt", "--vary", "seed=1", "--csv", "-"]
        sweep = subprocess.Popen([os.environ["CBAR"], "sweep", *map(str, words)], cwd=self.folder, text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup(sweep.kill)
        self.write("slow.txt", "1\n")  # For the check of the inputs. The run then waits for more.
        children = Path(f"/proc/{sweep.pid}/task/{sweep.pid}/children")
        while sweep.poll() is None and not children.read_text():
            os.sched_yield()
        sweep.send_signal(signal.SIGTERM)
        self.assertIn("1,interrupted,,", sweep.communicate(timeout=60)[0])
        self.assertEqual(sweep.returncode, 130)
