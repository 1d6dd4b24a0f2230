"""The summary, the JSON report and the timeline."""
import json
from collections import Counter

from program_case import BODY_LINE, EXAMPLES, ProgramCase

# 1,000 ns, at the 1,000 MHz that these tests set.
SLEEP = "@%p0 nanosleep.u32 1000;"
CLOCK = ["--set", "device.clock_mhz=1000"]
LATE_WARP = f"setp.eq.u32 %p0, %warp, 2; {SLEEP}\nbar.sync 1;\nbar.sync 2;"


class BarrierSites(ProgramCase):
    def test_the_costliest_site_comes_first_with_the_warp_that_is_last(self):
        first, second = self.report(*self.kernel(LATE_WARP, block=128), *CLOCK)["barrier_sites"]
        self.assertEqual((first["ptx_line"], first["operation"], first["waits"]), (BODY_LINE + 1, "sync", 4))
        self.assertAlmostEqual(first["cycles"], 3 * 1000, delta=100)
        self.assertAlmostEqual(first["longest"], 1000, delta=30)
        self.assertEqual(first["last"], {"rank": None, "warp": 2, "share": 1})
        self.assertLess(second["cycles"], 100)

    def test_waits_inside_a_librarys_function_are_counted_at_each_of_the_users_calls(self):
        library = ".func library_wait() {\n.loc 2 90 1\nbar.sync 0; ret; }\n"
        launch = self.library_kernel(".loc 1 7 1\ncall library_wait;\n.loc 1 9 1\ncall library_wait;", library)
        self.assert_says(self.cbar("run", *launch, "--timeline", "t.json").stdout, "k.cu:7 sync 2", "k.cu:9 sync 2")
        self.assert_says((self.folder / "t.json").read_text(), '"at":"k.cu:7 ', '"at":"k.cu:9 ')

    def test_the_block_that_is_last_at_the_cluster_barrier_is_named_in_each_round(self):
        rounds = [f"setp.eq.u32 %p0, %block, {late}; {SLEEP} barrier.cluster.arrive; barrier.cluster.wait;"
                  for late in (1, 3, 0)]
        for extra in ([], ["--preempt-every", 300]):
            sites = self.report(*self.kernel("\n".join(rounds), grid=4), "--cluster", 4, *extra)["barrier_sites"]
            self.assertEqual([site["last"]["rank"] for site in sorted(sites, key=lambda site: site["ptx_line"])],
                             [1, 3, 0])

    def test_the_producer_of_an_mbarrier_is_named(self):
        body = f"""setp.eq.u32 %p0, %thread, 32; @%p0 mbarrier.init.shared.b64 [bars], 1; bar.sync 0;
        {SLEEP} @%p0 mbarrier.arrive.shared.b64 _, [bars];
        poll: mbarrier.try_wait.parity.shared.b64 %p1, [bars], 0; @!%p1 bra poll;"""
        site = self.report(*self.kernel(body))["barrier_sites"][0]
        self.assertEqual((site["operation"], site["last"]["warp"]), ("mbar_try_wait", 1))


class Report(ProgramCase):
    def test_counts_are_exact(self):
        report = self.report(*self.kernel("bar.sync 0;", grid=3), "--engine", "model")
        self.assertEqual([report[key] for key in ("status", "engine", "warp_instructions", "barrier_operations")],
                         ["success", "model", 6 * 6, 6 * 2])

    def test_occupancy_comes_with_its_limit(self):
        for block, extra, phrase in [(512, [], "100%: 3 blocks an SM"), (128, [], "8 blocks an SM, limited by blocks"),
                                     (256, ["--registers", 64], "2 blocks an SM, limited by registers")]:
            summary = self.cbar("run", *self.kernel("", block=block), "--config", "fermi", *extra).stdout
            self.assert_says(summary, phrase)

    def test_a_wrong_output_is_a_fault_that_names_the_element(self):
        self.write("wanted.txt", "0 7 0 8")
        report = self.report(*self.kernel(""), "--expect", "out=wanted.txt", status=1)
        self.assertEqual([(fault["kind"], fault["message"]) for fault in report["faults"]],
                         [("wrong_output", "out[1] is 0, but 7 is expected")])

    def test_names_stay_text(self):
        self.kernel("")
        name = 'a "b" \\ $end\n\x1b[2J'
        self.write("s.toml", f'[[launch]]\nname = {json.dumps(name)}\nfile = "k.ptx"\ngrid = 1\nblock = 1\nargs = [0]')
        run = self.cbar("run", "s.toml", "--json", "r.json", "--timeline", "t.json", "--vcd", "w.vcd")
        self.assertNotIn("\x1b", run.stdout + (self.folder / "w.vcd").read_text())
        self.assertEqual(json.loads((self.folder / "r.json").read_text())["launches"][0]["name"], name)
        self.assertEqual(json.loads((self.folder / "t.json").read_text())["traceEvents"][-1]["args"]["kernel"], name)


class Timeline(ProgramCase):
    def spans(self, *extra):
        report = self.report(*self.kernel(LATE_WARP, grid=2, block=128), "--timeline", "t.json", *extra)
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        return report, [event for event in events if event["ph"] == "X"]

    def test_its_waits_add_up_to_those_of_the_report(self):
        report, spans = self.spans()
        waited = Counter()
        for span in spans:
            if span["cat"] == "waiting":
                waited[span["args"]["at"]] += span["dur"]
        self.assertEqual(waited, {f"k.ptx:{site['ptx_line']}": site["cycles"] for site in report["barrier_sites"]})

    def test_spans_of_a_track_never_overlap_even_when_blocks_move(self):
        report, spans = self.spans("--preempt-every", 300)
        self.assertGreater(report["preemptions"], 0)
        ends = Counter()
        for span in spans:
            self.assertGreaterEqual(span["ts"], ends[span["pid"], span["tid"]])
            ends[span["pid"], span["tid"]] = span["ts"] + span["dur"]
        self.assertGreater(len(ends), 8)


class CriticalPath(ProgramCase):
    def arrows(self, *launch):
        """Each arrow as its name and the (block, warp) at either end."""
        self.cbar("run", *launch, "--timeline", "t.json")
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]

        def span_at(end):
            (span,) = [span for span in events if span["ph"] == "X" and (span["pid"], span["tid"]) ==
                       (end["pid"], end["tid"]) and span["ts"] < end["ts"] < span["ts"] + span["dur"]]
            return span

        starts, ends = ({event["id"]: event for event in events if event["ph"] == phase} for phase in "sf")
        self.assertEqual(starts.keys(), ends.keys())
        arrows = Counter()
        for number, start in starts.items():
            spans = source, target = span_at(start), span_at(ends[number])
            self.assertEqual((source["ts"] + source["dur"], target["ts"]), (start["ts"] + .5, ends[number]["ts"] - .5))
            self.assertLess(source["ts"] + source["dur"], target["ts"])
            arrows[start["name"], *((int(span["args"]["block"]), span["args"]["warp"]) for span in spans)] += 1
        return arrows

    def test_the_last_warp_of_a_cluster_points_to_every_other_on_every_sm(self):
        body = f"""setp.eq.u32 %p0, %block, 2; setp.eq.and.u32 %p0, %warp, 1, %p0; {SLEEP}
        barrier.cluster.arrive; barrier.cluster.wait; nanosleep.u32 9;"""
        others = [(block, warp) for block in range(4) for warp in range(2) if (block, warp) != (2, 1)]
        for extra in ([], ["--preempt-every", 300]):
            self.assertEqual(self.arrows(*self.kernel(body, grid=4), "--cluster", 4, *extra),
                             {("last arrival", (2, 1), other): 1 for other in others})

    def test_an_exit_is_the_last_arrival_only_at_a_barrier_without_a_count(self):
        body = f"setp.eq.u32 %p0, %warp, 1; {SLEEP} @%p0 exit; bar.sync 0; nanosleep.u32 9;"
        self.assertEqual(self.arrows(*self.kernel(body)), {("last arrival", (0, 1), (0, 0)): 1})
        body = f"""setp.ne.u32 %p0, %warp, 0; {SLEEP} setp.eq.u32 %p1, %warp, 2; @%p1 bra leave;
        bar.sync 0, 64; nanosleep.u32 9; leave:"""
        self.assertEqual(self.arrows(*self.kernel(body, block=96)), {("last arrival", (0, 1), (0, 0)): 1})

    def test_a_warp_that_polls_has_an_arrow_and_one_that_comes_late_has_none(self):
        body = f"""setp.eq.u32 %p0, %thread, 32; @%p0 mbarrier.init.shared.b64 [bars], 1;
        setp.eq.u32 %p2, %warp, 2; @%p2 nanosleep.u32 3000; setp.eq.u32 %p2, %warp, 0; @%p2 nanosleep.u32 100;
        {SLEEP} @%p0 mbarrier.arrive.shared.b64 _, [bars]; setp.eq.u32 %p2, %warp, 1; @%p2 exit;
        poll: mbarrier.test_wait.parity.shared.b64 %p1, [bars], 0; @!%p1 bra poll; nanosleep.u32 9;"""
        self.assertEqual(self.arrows(*self.kernel(body, block=96)), {("last arrival", (0, 1), (0, 0)): 1})

    def test_a_consumer_is_woken_by_the_copies_of_a_producer_on_another_sm(self):
        arrows = self.arrows(EXAMPLES / "cluster_pipeline.toml")
        self.assertEqual({(source[0], target[0]) for name, source, target in arrows if name == "copy"}, {(0, 1)})
