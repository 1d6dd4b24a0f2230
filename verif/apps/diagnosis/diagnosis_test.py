"""What a user is told of faults, warnings and deadlocks."""
import json
import re

from program_case import BODY_LINE, CORPUS, EXAMPLES, ProgramCase

CORPUS_MESSAGES = {
    "counts_differ": ["barrier 1 is for 64 threads, but this arrival is for 96 threads", "warp 0 had arrived"],
    "count_not_whole_warps": ["the count of barrier 1, 48, is no multiple of 32"],
    "id_out_of_range": ["there is no barrier 16"],
    "aligned_in_both_branches": ["lanes of one warp reach barrier 0 at different instructions", "came first"],
    "reduction_meets_sync": ["red_popc", "in one round of barrier 1"],
    "lane_outside_mask": ["the mask 0x0000ffff leaves out lanes 16-31"],
    "cluster_arrives_twice": ["again before it has waited", "barrier.cluster.arrive;"],
    "cluster_waits_first": ["without having arrived", "barrier.cluster.wait;"],
    "peer_has_exited": ["exited", "end the kernel with cluster.sync()"],
    "mbarrier_never_set_up": ["mbarrier b is not set up"],
    "mbarrier_count_too_large": ["the count 1048576 for mbarrier b is outside 1 to 1048575"],
    "crossed_ids": ["barrier 1 is stuck: 32 of 64 threads have arrived", "missing block 0, warp 1 blocked at barrier 2",
                    "cycle of waits: barrier 1 needs block 0, warp 1", "barrier 2 needs block 0, warp 0", "is certain"],
    "cluster_meets_named": ["missing block 1, warp 1 blocked at the cluster barrier", "7 of 8 warps have arrived",
                            "the cluster barrier needs block 1, warp 0, which is blocked at barrier 1"],
    "bytes_missing": ["is in phase 0, with 0 of 1 arrival pending and 64 bytes owed", "blocks 0-1, warp 0 polling"],
    "grid_sync_uneven": ["the grid barrier is stuck: 1 of 4 blocks has arrived", "missing blocks 1-3 exited"],
}

SET_UP = "setp.eq.u32 %p0, %thread, 0; @%p0 mbarrier.init.shared.b64 [bars], 8; bar.sync 0;"
AWAIT_FLAG = "poll: ld.volatile.global.u32 %r0, [%out+4]; setp.eq.u32 %p1, %r0, 0; @%p1 bra poll;"


class Faults(ProgramCase):
    def test_each_fault_of_the_corpus_is_explained_alike_on_model_and_rtl(self):
        cases = [json.loads(line) for line in (CORPUS / "cases.jsonl").read_text().splitlines()]
        cases = {case["name"]: case for case in cases if case["type"] == "fault"}
        for name, phrases in CORPUS_MESSAGES.items():
            case = cases[name]
            words = [CORPUS / case["ptx"], "--kernel", name, "--grid", case["grid"], "--block", case["block"],
                     "--cluster", case.get("cluster", 1), "--buffer", f"out:u32:{case['words']}", "--arg", "out",
                     "--arg", case["n"], *(["--cooperative"] if case.get("cooperative") else [])]
            with self.subTest(name):
                model, rtl = (self.cbar("run", *words, "--engine", engine, status=1).stderr
                              for engine in ("model", "rtl"))
                self.assert_says(model, f"error[{case['kinds'][0]}]", *phrases)
                self.assertEqual(model, rtl)

    def test_the_place_is_complete(self):
        body = "setp.eq.u32 %p0, %block, 3; setp.ge.and.u32 %p0, %thread, 60, %p0;\n@%p0 st.global.u32 [%out+16], 1;"
        launch = [*self.kernel(body, grid=4), "--cluster", 2]
        self.assert_says(self.cbar("run", *launch, status=1).stderr, f"k.ptx:{BODY_LINE + 1}",
                         "in kernel k, cluster 1, block 3, warp 1, lanes 28-31, at cycle")
        place = self.report(*launch, status=1)["faults"][0]["place"]
        self.assertEqual([place[key] for key in ("cluster", "block", "rank", "warp", "lanes", "ptx_line")],
                         [[1, 0, 0], [3, 0, 0], 1, 1, 0xF0000000, BODY_LINE + 1])

    def test_the_cuda_line_is_quoted(self):
        self.assert_says(self.cbar("run", EXAMPLES / "hang.toml", status=1).stderr, "hang.cu:12 12 | __syncthreads();")

    def test_an_inlined_line_of_the_users_is_quoted_and_a_librarys_is_not(self):
        self.write("k.cu", "void meet() {\n  sync_in_library();\n}\nmeet();\n")
        launch = self.library_kernel(""".loc 1 4 1
        .loc 1 2 3, function_name $L__a, inlined_at 1 4 1
        .loc 2 90 3, function_name $L__b, inlined_at 1 2 3
        bar.sync 0; bar.sync 16;""")
        run = self.cbar("run", *launch, status=1)
        self.assert_says(run.stderr, "--> k.cu:4 4 | meet(); --> k.cu:2 2 | sync_in_library(); --> k.ptx")
        self.write("k.ptx", (self.folder / "k.ptx").read_text().replace("bar.sync 16;", ""))
        self.assert_says(self.cbar("run", *launch).stdout, "k.cu:4 > 2 sync")
        self.assert_says(self.cbar("run", *launch, "--json", "k.cu", status=2).stderr, "is also the kernel's source")

    def test_every_inlined_frame_of_the_users_is_given(self):
        launch = self.library_kernel(""".file 3 "include/queue.cuh"
        .loc 1 20 1
        .loc 1 12 3, function_name $L__a, inlined_at 1 20 1
        .loc 3 9 3, function_name $L__b, inlined_at 1 12 3
        .loc 3 4 3, function_name $L__c, inlined_at 3 9 3
        .loc 2 90 3, function_name $L__d, inlined_at 3 4 3
        bar.sync 0, 96;""")
        self.assert_says(self.cbar("run", *launch, status=1).stderr,
                         "--> k.cu:20 --> k.cu:12 --> include/queue.cuh:9 --> include/queue.cuh:4 --> k.ptx",
                         "blocked at k.cu:20 > 12 > queue.cuh:9 > 4 (")

    def test_different_sites_names_both(self):
        body = "setp.eq.u32 %p0, %warp, 0; @%p0 bar.sync 0;\n@!%p0 nanosleep.u32 99; @!%p0 bar.sync 0;"
        for strict in ([], ["--strict"]):
            self.assert_says(self.cbar("run", *self.kernel(body), *strict, status=len(strict)).stderr,
                             f"--> k.ptx:{BODY_LINE + 1}", f"warp 0 waits in the same round at k.ptx:{BODY_LINE}")

    def test_no_output_replaces_a_file_that_the_user_wrote(self):
        self.kernel("")
        self.write("in.txt", "1 2 3 4")
        self.write("run.toml", """[[buffer]]\nname = "out"\ntype = "u32"\ncount = 4\nvalues = "in.txt"
            [[launch]]\nfile = "k.ptx"\ngrid = 1\nblock = 32\nargs = ["out"]""")
        self.write("t.gtkw", "")
        for name in ("k.cu", "macros.cuh", "other.toml"):
            self.write(name, "mine")
        (self.folder / "link.json").symlink_to("k.cu")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.cbar("run", "run.toml")
        for output in ("--json", "--timeline", "--record"):
            for name in ("k.cu", "macros.cuh", "other.toml", "link.json", "in.txt", "k.ptx", "run.toml"):
                self.cbar("run", "run.toml", "--buffer", "out:u32:4", output, name, status=2)
        for output in (["--vcd", "t.vcd"], ["--rtl-coverage", "t.gtkw"]):
            self.assert_says(self.cbar("replay", "t.gtkw", *output, status=2).stderr, "is also the trace")
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_code_that_a_debug_build_inlines_is_given_after_the_users_last_line(self):
        launch = self.library_kernel(".loc 1 4 1\n.loc 1 7 1\n.loc 1 0 1\n.loc 2 90 1\nbar.sync 0, 96;")
        self.assert_says(self.cbar("run", *launch, status=1).stderr, "blocked at library.h:90 (")
        self.write("k.ptx", (self.folder / "k.ptx").read_text().replace("sm_90", "sm_90, debug"))
        self.assert_says(self.cbar("run", *launch, status=1).stderr, "k.cu:7 | or soon after", "blocked at k.cu:7+ (")
        self.assertEqual(self.report(*launch, status=1)["faults"][0]["place"]["cuda_line"], 90)

    def test_misuses_of_an_mbarrier_are_told_apart(self):
        for use, phrase in [
            ("mbarrier.arrive.shared.b64 _, [bars];", "gets 32 arrivals, with only 8 pending"),
            ("@%p0 mbarrier.arrive.noComplete.shared.b64 %d0, [bars], 8;", "would complete the phase of mbarrier bars"),
            ("@%p0 mbarrier.arrive.shared.b64 _, [bars+4];", "mbarrier bars+4 is not aligned"),
            ("@%p0 mbarrier.arrive.shared.b64 _, [bars+8];", "mbarrier bars+8 is not set up"),
        ]:
            self.assert_says(self.cbar("run", *self.kernel(SET_UP + use), status=1).stderr, phrase)

    def test_a_warning_comes_once_for_a_place_and_is_a_fault_if_strict(self):
        for kind, body in {
            "arrived_twice": "setp.eq.u32 %p0, %warp, 0; @%p0 bar.arrive 1, 64; @%p0 bar.arrive 1, 64;",
            "different_sites": "setp.eq.u32 %p0, %warp, 0; @%p0 bar.sync 0; @!%p0 nanosleep.u32 99; @!%p0 bar.sync 0;",
            "mbarrier_reinit": "mbarrier.init.shared.b64 [bars], 1;",
            "incomplete_barrier": "bar.arrive 1, 96;",
        }.items():
            with self.subTest(kind):
                launch = self.kernel(body, grid=8)
                self.assertEqual(self.cbar("run", *launch).stderr.count(f"warning[{kind}]"), 1)
                self.assertEqual(self.report(*launch, "--strict", status=1)["faults"][0]["kind"], kind)


class Deadlocks(ProgramCase):
    def explain(self, body, *extra, **shape):
        message = self.cbar("run", *self.kernel(body, **shape), *extra, status=1).stderr
        self.assertLessEqual(len(message.splitlines()), 45, message)
        self.assert_says(message, "error[deadlock]")
        return message

    def test_warps_that_exited_are_missing_from_a_count(self):
        self.assert_says(self.explain("setp.lt.u32 %p0, %warp, 2; @%p0 bar.sync 3, 128;", block=128),
                         "barrier 3 is stuck: 64 of 128 threads", "missing block 0, warps 2-3 exited")

    def test_a_count_above_the_block_is_pointed_out(self):
        self.assert_says(self.explain("bar.sync 0, 96;"), "the block has only 64")

    def test_lanes_that_miss_a_warp_sync_are_named(self):
        body = "setp.lt.u32 %p0, %thread, 8; @%p0 bar.warp.sync 0xffff; @!%p0 bar.warp.sync -1;"
        self.assert_says(self.explain(body, block=32), "mask 0x0000ffff", "8 of 16 lanes have arrived",
                         "missing block 0, warp 0, lanes 8-31", "cycle of waits")

    def test_a_group_waits_only_for_its_own_blocks(self):
        body = """setp.eq.u32 %p0, %block, 3; @%p0 bra skip; call cbar_group_sync;
        skip: barrier.cluster.arrive; barrier.cluster.wait;"""
        self.assert_says(self.explain(body, "--cluster", 4, "--group", 2, grid=4), "the group barrier: 2 of 4 warps",
                         "missing block 3, warps 0-1 blocked at the cluster barrier")

    def test_blocks_that_are_not_resident_are_named(self):
        self.assert_says(self.explain(AWAIT_FLAG, grid=100, block=1024), "the flag out+4",
                         "blocks 0-31, warps 0-31 polling", "blocks 32-99 not resident")

    def test_a_loop_that_nothing_can_end_is_blamed_and_not_the_barrier_behind_it(self):
        self.assert_says(self.explain("setp.eq.u32 %p0, %warp, 1;\nspin: @%p0 bra spin;\nbar.sync 0;"),
                         "a loop is stuck", f"--> k.ptx:{BODY_LINE + 1}")

    def test_thousands_of_like_warps_fold_into_ranges(self):
        body = "setp.eq.u32 %p0, %warp, 5; @%p0 bar.sync 1; barrier.cluster.arrive; barrier.cluster.wait;"
        self.assert_says(self.explain(body, "--cluster", 2, "--set", "device.sms=32", grid=64, block=1024),
                         "barrier 1 (64 alike): 1 of 32 warps", "missing blocks 0-63, warps 0-4,6-31")

    def test_a_pattern_that_repeats_in_every_cluster_is_given_by_rank(self):
        body = """and.b32 %r0, %block, 3; setp.eq.u32 %p0, %r0, 2; @%p0 bar.sync 1, 96;
        barrier.cluster.arrive; barrier.cluster.wait;"""
        self.assert_says(self.explain(body, "--cluster", 4, grid=40), "missing clusters 0-9, rank 2, warps 0-1")

    def test_lanes_that_left_an_mbarrier_short_are_named(self):
        body = SET_UP + """setp.gt.u32 %p0, %thread, 4; @%p0 exit; mbarrier.arrive.shared.b64 %d0, [bars];
        poll: mbarrier.test_wait.shared.b64 %p1, [bars], %d0; @!%p1 bra poll;"""
        self.assert_says(self.explain(body), "3 of 8 arrivals pending", "block 0, warp 0, lanes 5-31 exited",
                         "block 0, warp 1 exited")

    def test_of_several_mbarriers_the_one_that_had_too_few_bytes_is_blamed(self):
        body = """setp.eq.u32 %p0, %thread, 0; @%p0 mbarrier.init.shared.b64 [bars], 1;
        @%p0 mbarrier.init.shared.b64 [bars+8], 1; @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bars+8], 64;
        @%p0 mbarrier.complete_tx.shared.b64 [bars+8], 48; bar.sync 0;
        min.u32 %r0, %warp, 1; mov.u32 %r1, bars; mad.lo.u32 %r1, %r0, 8, %r1;
        poll: mbarrier.try_wait.parity.shared.b64 %p1, [%r1], 0; @!%p1 bra poll;"""
        self.assert_says(self.explain(body, block=128), "mbarrier bars+8 is stuck",
                         "16 bytes owed, after 48 bytes came")

    def test_of_several_mbarriers_one_that_waits_for_a_stuck_warp_is_not_blamed(self):
        # Warp 1 owes `bars` its second arrival, or its bytes, but waits for bars+8, which nobody serves.
        for first, later in [("arrive.shared.b64 _, [bars]", "arrive.shared.b64 _, [bars]"),
                             ("arrive.shared.b64 _, [bars], 2; @%p0 mbarrier.complete_tx.shared.b64 [bars], 16",
                              "complete_tx.shared.b64 [bars], 16")]:
            body = f"""setp.eq.u32 %p0, %thread, 0; setp.eq.u32 %p2, %thread, 32;
            @%p0 mbarrier.init.shared.b64 [bars], 2; @%p0 mbarrier.init.shared.b64 [bars+8], 1;
            @%p0 mbarrier.expect_tx.shared.b64 [bars], {32 * ("tx" in later)}; @%p0 mbarrier.{first}; bar.sync 0;
            mov.u32 %r1, bars; mad.lo.u32 %r1, %warp, 8, %r1;
            poll: mbarrier.try_wait.parity.shared.b64 %p1, [%r1], 0; @!%p1 bra poll;
            st.global.u32 [%out], 1; @%p2 mbarrier.{later};"""
            self.assert_says(self.explain(body, "--dump", "out=out.txt"), "mbarrier bars+8 is stuck")
            self.assertEqual((self.folder / "out.txt").read_text().split()[0], "0")

    def test_the_last_operations_on_the_stuck_barrier_are_shown(self):
        body = SET_UP + """@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bars], 64;
        @%p0 mbarrier.complete_tx.shared.b64 [bars], 48;
        poll: mbarrier.try_wait.parity.shared.b64 %p1, [bars], 0; @!%p1 bra poll;"""
        self.assert_says(re.sub(r"cycle \d+", "cycle N", self.explain(body)),
                         f"last cycle N: mbar_init of 8 by block 0, warp 0, k.ptx:{BODY_LINE} "
                         f"cycle N: mbar_arrive of 1 with 64 bytes by block 0, warp 0, k.ptx:{BODY_LINE} "
                         f"cycle N: mbar_complete_tx with 48 bytes by block 0, warp 0, k.ptx:{BODY_LINE + 1}")
        self.assert_says(self.explain("bar.sync 1;\nbar.sync 2;\nbar.sync 1, 96;"),
                         f"sync by block 0, warps 0-1, k.ptx:{BODY_LINE} cycle", f"0-1, k.ptx:{BODY_LINE + 2}")

    def test_a_try_wait_deadlock_is_found_while_the_last_cycles_still_show_its_cause(self):
        wait = "mbarrier.try_wait.parity.shared.b64 %p1, [bars], 0;"
        body = SET_UP + f"@%p0 mbarrier.arrive.shared.b64 _, [bars]; {wait} @%p1 exit; poll: {wait} @!%p1 bra poll;"
        for engine in ("tlm", "lockstep"):
            fault = self.report(*self.kernel(body, grid=3), "--engine", engine, status=1)["faults"][0]
            self.assertTrue(fault["certain"])
            self.assertLess(fault["cycle"], 200)

    def test_a_try_wait_whose_time_out_is_the_way_on_is_no_deadlock(self):
        self.cbar("run", *self.kernel(SET_UP + """mov.u32 %r0, 0;
        poll: mbarrier.try_wait.parity.shared.b64 %p1, [bars], 0; add.u32 %r0, %r0, 1;
        setp.lt.and.u32 %p1, %r0, 5, !%p1; @%p1 bra poll;"""))

    def test_a_loop_that_draws_tickets_for_ever_is_reported(self):
        for loop in ["atom.global.add.u32 %r0, [%out], -1; setp.gt.s32 %p0, %r0, 0; @%p0 exit;"
                     "atom.global.add.u32 %r1, [%out+4], 1;",
                     "atom.global.add.u32 %r0, [%out], 1; ld.volatile.global.u32 %r1, [%out+4];"
                     "setp.lt.s32 %p0, %r0, %r1; @%p0 exit;"]:
            message = self.explain(f"poll: {loop} bra poll;", "--poll-limit", 400_000, "--max-cycles", 2_000_000,
                                   "--engine", "tlm")
            self.assert_says(message, "the flag out", "draw tickets")

    def test_tickets_that_fetch_work_are_progress(self):
        self.cbar("run", *self.kernel("""next: atom.global.add.u32 %r0, [%out], 1; setp.gt.u32 %p0, %r0, 2000000;
        @%p0 exit; and.b32 %r0, %r0, 1; mad.wide.u32 %d0, %r0, 4, %out; ld.global.u32 %r1, [%d0+8]; bra next;"""),
                  "--poll-limit", 400_000, "--engine", "tlm")

    def test_the_cycle_in_which_polling_began_is_given_for_the_waves(self):
        body = SET_UP + """poll: mbarrier.try_wait.parity.shared.b64 %p1, [bars], 0; @%p1 exit;
        bar.warp.sync -1; bra poll;"""
        last = re.findall(r"since cycle \d+; --vcd-to (\d+)", self.explain(body))[0]
        self.explain(body, "--vcd", "k.vcd", "--vcd-to", last, "--vcd-last", 60, "--vcd-words")
        self.assert_says((self.folder / "k.vcd").read_text(), "ssync", "sparked")

    def test_a_semaphore_that_nobody_releases_is_named(self):
        body = """poll: atom.global.add.u32 %r0, [%out], -1; setp.gt.s32 %p0, %r0, 0; @%p0 exit;
        red.global.add.u32 [%out], 1; bra poll;"""
        self.assert_says(self.explain(body), "the flag out is stuck: only those who poll it change it", "presumed")

    def test_a_flag_is_blamed_and_not_its_copy_in_shared_memory(self):
        body = """setp.eq.u32 %p0, %thread, 0;
        poll: ld.volatile.shared.u32 %r1, [bars]; bar.sync 0; @%p0 ld.volatile.global.u32 %r0, [%out];
        @%p0 st.volatile.shared.u32 [bars], %r0; bar.sync 0; setp.eq.u32 %p1, %r1, 0; @%p1 bra poll;"""
        self.assert_says(self.explain(body), "the flag out is stuck")

    def test_a_few_flags_are_named_apart_and_many_as_a_range(self):
        body = """mad.wide.u32 %d0, %block, 4, %out;
        poll: ld.volatile.global.u32 %r0, [%d0]; setp.eq.u32 %p1, %r0, 0; @%p1 bra poll;"""
        self.assert_says(self.explain(body, grid=2), "the flag out: its", "the flag out+4: its")
        each_lane = body.replace("%block, 4", "%thread, 1").replace("global.u32", "global.u8")
        self.assert_says(self.explain(each_lane, block=16), "a flag among out to out+15",
                         "waiting block 0, warp 0 polling")

    def test_a_flag_is_blamed_and_not_the_loop_that_votes_on_it(self):
        body = """setp.eq.u32 %p0, %thread, 0; mov.u32 %r0, 0;
        poll: @%p0 ld.volatile.global.u32 %r0, [%out]; setp.ne.u32 %p1, %r0, 0; bar.red.or.pred %p1, 0, %p1;
        @!%p1 bra poll;"""
        self.assert_says(self.explain(body), "the flag out is stuck")

    def test_a_wait_inside_a_librarys_function_is_given_at_the_users_call(self):
        library = ".func library_wait() {\n.loc 2 90 1\nbar.sync 0, 96; ret; }\n"
        launch = self.library_kernel(".loc 1 7 1\ncall library_wait;", library)
        self.assert_says(self.cbar("run", *launch, status=1).stderr, "--> k.cu:7", "blocked at k.cu:7 (k.ptx:7)")

    def test_warps_that_all_differ_still_fit_one_screen(self):
        body = "mad.lo.u32 %r0, %warp, %block, %warp; rem.u32 %r0, %r0, 13; bar.sync %r0, 1024;"
        self.assert_says(self.explain(body, grid=12, block=1024), "more warps")

    def test_a_deadlock_that_is_not_proved_says_so(self):
        # The loop would end if a sum that is always even were odd.
        body = """mov.u32 %r1, 0;
        poll: ld.volatile.global.u32 %r0, [%out]; add.u32 %r1, %r1, %r0; add.u32 %r1, %r1, 2;
        setp.ne.u32 %p0, %r1, 1; @%p0 bra poll;"""
        fault = self.report(*self.kernel(body), "--watchdog", 20000, status=1)["faults"][0]
        self.assertEqual((fault["kind"], fault["certain"]), ("deadlock", False))
        self.assertIn("presumed", fault["notes"][0])
        self.assert_says(" ".join(fault["details"]), "block 0, warps 0-1")
