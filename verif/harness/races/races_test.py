"""What --races and --seeds report, and the manual's account of it."""
import json
import re
import shlex
from pathlib import Path

from program_case import EXAMPLES, ROOT, ProgramCase

HERE = Path(__file__).resolve().parent
CASES = {case["name"]: case for case in map(json.loads, (HERE / "cases.jsonl").read_text().splitlines())}


def launch_of(name):
    case = CASES[name]
    return [HERE / case["ptx"], "--kernel", case["kernel"], "--grid", case["grid"], "--block", case["block"],
            *(["--cluster", case["cluster"]] if "cluster" in case else []), "--engine", "model",
            "--buffer", f"out:u32:{case['words']}", "--arg", "out", "--arg", case["n"]]


class Reports(ProgramCase):
    def test_it_is_off_by_default_and_changes_no_cycle(self):
        plain = self.report(EXAMPLES / "race.toml")
        for engine in ("tlm", "model", "rtl", "lockstep"):
            checked = self.report(EXAMPLES / "race.toml", "--races", "--engine", engine, status=1)
            self.assertEqual([fault["kind"] for fault in checked["faults"]], ["data_race"])
        self.assertEqual((checked["cycles"], checked["buffers"]), (plain["cycles"], plain["buffers"]))

    def test_no_example_has_a_race_once_it_is_repaired(self):
        for scenario in sorted(EXAMPLES.glob("*.toml")):
            repair = ["--kernel", "repaired"] if scenario.stem in ("hang", "race") else []
            with self.subTest(scenario.name):
                self.assertEqual(self.report(scenario, *repair, "--races", "--engine", "model")["faults"], [])

    def test_the_json_has_both_accesses(self):
        [race] = self.report(EXAMPLES / "race.toml", "--races", status=1)["faults"]
        self.assertTrue(race["variable"].endswith("::tile"), race["variable"])
        self.assertIn("cp.async.bulk", race["place"]["instruction"])
        self.assertIn("st.shared", race["earlier"]["place"]["instruction"])
        self.assertLess(race["earlier"]["cycle"], race["cycle"])

    def test_the_waves_mark_both_accesses(self):
        [race] = self.report(EXAMPLES / "race.toml", "--races", "--vcd", "race.vcd", status=1)["faults"]
        self.assert_says(self.cbar("waves", "race.vcd").stdout, f"marker in cycle {race['cycle']} data_race",
                         f"marker in cycle {race['earlier']['cycle']} data_race: earlier, a write")

    def test_a_pair_of_places_is_reported_once_however_often_it_races(self):
        loop = """
            mov.u32 %r0, 0;
            AGAIN: mad.lo.u32 %r1, %r0, 256, %thread; st.u32 [%out], %r1; add.u32 %r0, %r0, 1;
            setp.lt.u32 %p0, %r0, 50; @%p0 bra AGAIN;"""
        self.assertEqual(len(self.report(*self.kernel(loop, grid=4), "--races", status=1)["faults"]), 1)

    def test_the_help_names_what_would_order_them(self):
        for name, phrase in {"warp_synchronous": "__syncwarp()", "loop_overwrites_tile": "__syncthreads()",
                             "scope_too_narrow": "scope: .cluster", "fence_of_block_scope": "scope: .gpu",
                             "barrier_skips_copy": "cp.async.wait_group", "blocks_overlap": "a grid barrier",
                             "no_fence_after_poll": ".acquire", "init_without_fence": "fence.mbarrier_init",
                             "refill_under_tensor_store": "cp.async.bulk.wait_group.read",
                             "barrier_skips_tensor_load": "the phase of the mbarrier",
                             "refill_under_product": "wgmma.wait_group", "accumulator_before_wait": "wgmma.wait_group",
                             "product_without_proxy_fence": "fence.proxy.async"}.items():
            with self.subTest(name):
                self.assertIn(phrase, self.report(*launch_of(name), "--races", status=1)["faults"][0]["help"])

    def test_a_load_counts_only_for_the_lanes_that_keep_its_value(self):
        def reading_below(limit):
            return self.kernel(f"""
                mov.u32 %r0, bars; mad.lo.u32 %r0, %thread, 4, %r0; setp.lt.u32 %p0, %thread, 4;
                @%p0 st.shared.u32 [%r0], 1; setp.lt.u32 %p1, %thread, {limit};
                ld.shared.u32 %r1, [%r0]; add.u32 %r1, %r1, 2; selp.u32 %r2, %r1, 0, %p1; red.add.u32 [%out], %r2;""",
                               block=8)
        self.assertEqual(self.report(*reading_below(4), "--races")["faults"], [])
        [fault] = self.report(*reading_below(5), "--races", status=1)["faults"]
        self.assertEqual((fault["kind"], fault["place"]["lanes"]), ("uninitialized_read", 1 << 4))

    def test_one_thread_signals_for_others_that_have_fenced_and_met_it(self):
        def publishing(steps):
            return self.kernel(f"""
                setp.eq.u32 %p0, %thread, 0; setp.eq.u32 %p1, %block, 1; @%p1 bra READ;
                setp.eq.u32 %p2, %thread, 33; @%p2 st.u32 [%out+4], 7; {steps}
                @%p0 red.add.u32 [%out], 1; ret;
                READ: ld.acquire.gpu.u32 %r0, [%out]; setp.eq.u32 %p2, %r0, 0; @%p2 bra READ; ld.u32 %r0, [%out+4];""",
                               grid=2)
        for steps, status in {"fence.gpu; bar.sync 0;": 0, "bar.sync 0; @%p0 fence.gpu;": 0, "fence.gpu;": 1,
                              "fence.cta; bar.sync 0;": 1, "@%p0 fence.gpu; bar.sync 0;": 1,
                              "bar.sync 0; @%p2 fence.gpu;": 1}.items():
            with self.subTest(steps):
                faults = self.report(*publishing(steps), "--races", status=status)["faults"]
                self.assertEqual([fault["kind"] for fault in faults], ["data_race"] * status)

    def test_lanes_may_all_make_one_bulk_store_but_not_different_ones(self):
        def storing(source):
            return self.kernel(f"""
                .shared .align 16 .b8 tile[512]; mov.u32 %r0, tile; mad.lo.u32 %r1, %thread, 16, %r0;
                st.shared.v4.u32 [%r1], {{%thread, %thread, %thread, %thread}}; fence.proxy.async; bar.sync 0;
                setp.lt.u32 %p0, %thread, 5; @%p0 fence.proxy.async;
                cp.async.bulk.global.shared::cta.bulk_group [%out], [{source}], 16;
                cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;""", block=32)
        self.assertEqual(self.report(*storing("%r0"), "--races")["faults"], [])
        self.assertEqual(self.report(*storing("%r1"), "--races", status=1)["faults"][0]["kind"], "data_race")


class Seeds(ProgramCase):
    def repeat(self, report, status):
        return self.report(*shlex.split(report["seeds"]["command"])[2:], status=status)

    def test_a_correct_kernel_passes_them_all(self):
        report = self.report(*launch_of("wrong_stage_correct"), "--seeds", 8)
        self.assertEqual(report["seeds"], {"first": 1, "count": 8, "passed": 8, "failed": None, "command": None})

    def test_the_first_that_hangs_is_named_for_any_number_of_jobs(self):
        # The first warp to draw a ticket waits for the other, which comes only if it is warp 1.
        launch = self.kernel("""
            atom.add.u32 %r0, [%out], 1; setp.lt.u32 %p0, %r0, 32; setp.eq.or.u32 %p0, %warp, 1, %p0;
            @%p0 bar.sync 0, 64;""")
        one, many = (self.report(*launch, "--seeds", 50, "--jobs", jobs, status=1) for jobs in (1, 4))
        self.assertEqual(one, many)
        self.assertEqual(one["faults"][0]["kind"], "deadlock")
        self.assertEqual(self.repeat(one, status=1)["faults"], one["faults"])
        self.assertEqual(one["seeds"]["passed"], one["seeds"]["failed"] - 1)

    def test_a_race_is_named(self):
        report = self.report(*launch_of("loop_overwrites_tile"), "--seeds", 4, "--seed", 7, status=1)
        self.assertEqual(report["seeds"]["failed"], 7)
        self.assertEqual(self.repeat(report, status=1)["faults"][0]["kind"], "data_race")

    def test_other_bytes_without_a_race_are_named(self):
        report = self.report(*self.kernel("atom.exch.b32 %r0, [%out], %warp;"), "--seeds", 50, status=1)
        self.assertEqual((report["faults"][0]["kind"], report["faults"][0]["variable"]), ("schedule_dependent", "out"))


class Manual(ProgramCase):
    def test_it_shows_the_real_report(self):
        message = self.cbar("run", EXAMPLES / "race.toml", "--races", status=1).stderr.replace(f"{ROOT}/", "")
        manual = (ROOT / "docs/races.md").read_text()
        self.assertIn(re.sub(r"cycle \d+", "", message.strip()), re.sub(r"cycle \d+", "", manual))

    def test_its_comparison_is_the_recording_of_compute_sanitizer(self):
        said = json.loads((HERE / "sanitizer.json").read_text())["reports"]
        manual = (ROOT / "docs/debugging.md").read_text()
        for ptx in {case["ptx"] for case in CASES.values()}:
            faulty, mended = ([name for name, case in CASES.items() if (case["ptx"], case["type"]) == (ptx, kind)]
                              for kind in ("race", "result"))
            run = [name for name in faulty if name in said]
            counts = (len(faulty), len(run), sum(bool(said[name]) for name in run), len(mended),
                      sum(bool(said[name]) for name in mended))
            self.assertIn(f"{Path(ptx).stem}.cu) | " + "{} | {} | {} | {} | {} |".format(*counts), manual)
