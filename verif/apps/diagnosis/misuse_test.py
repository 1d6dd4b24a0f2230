"""What the PTX ISA forbids is not accepted in silence, and what it allows runs."""
from program_case import BODY_LINE, ProgramCase

TX = "mbarrier::complete_tx::bytes"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"

# In each of two blocks one thread goes on, with its own mbarrier at %r0 and its peer's at %r1. Rank %r3 has %p0.
PAIR = f"""mbarrier.init.shared.b64 [bars], 100; mov.u32 %r0, bars; xor.b32 %r2, %block, 1;
mapa.shared::cluster.u32 %r1, %r0, %r2; setp.eq.u32 %p0, %block, {{rank}}; {CLUSTER_SYNC}
{{body}} nanosleep.u32 2000; {CLUSTER_SYNC}"""


class Misuses(ProgramCase):
    def pair(self, body, rank):
        return [*self.kernel(PAIR.format(body=body, rank=rank), grid=2, block=1), "--cluster", 2]

    def assert_faults(self, kind, cases):
        for body, phrase in cases:
            for rank in (0, 1):
                with self.subTest(body, rank=rank):
                    fault = self.report(*self.pair(body, rank), status=1)["faults"][0]
                    self.assertEqual((fault["kind"], fault["place"]["ptx_line"]), (kind, BODY_LINE + 2))
                    self.assert_says(fault["message"], phrase)

    def test_only_a_sink_in_the_cluster_space_arrives_in_another_block(self):
        generic = "cvta.shared.u64 %d0, bars; mapa.u64 %d0, %d0, %r2;"
        self.assert_faults("mbarrier_invalid", [
            ("@%p0 mbarrier.arrive.shared.b64 _, [%r1];", "which only .shared::cluster reaches"),
            ("@%p0 mbarrier.expect_tx.shared::cta.b64 [%r1], 16;", "which only .shared::cluster reaches"),
            ("@%p0 mbarrier.try_wait.parity.shared.b64 %p1, [%r1], 1;", "of another block"),
            (generic + "@%p0 mbarrier.arrive.b64 %d1, [%d0];", "returns no token"),
            (generic + "@%p0 cp.async.mbarrier.arrive.noinc.b64 [%d0];", "has to be in the block"),
        ])
        self.cbar("run", *self.pair("@%p0 mbarrier.arrive.shared::cluster.b64 _, [%r1];", 1), "--strict")

    def test_the_mbarrier_of_a_copy_is_aligned_and_where_the_copy_goes(self):
        elsewhere = "has to be in the block that the copy goes to"
        self.assert_faults("mbarrier_invalid", [
            (f"@%p0 st.async.shared::cluster.{TX}.u32 [%r1+16], 1, [%r0];", elsewhere),
            (f"@%p0 red.async.relaxed.cluster.shared::cluster.{TX}.add.u32 [%r1+16], 1, [%r0];", elsewhere),
            (f"@%p0 cp.async.bulk.shared::cluster.global.{TX} [%r1+16], [%out], 16, [%r0];", elsewhere),
            (f"@%p0 cp.async.bulk.shared::cta.global.{TX} [%r0+16], [%out], 16, [%r1];", elsewhere),
            (f"@%p0 cp.async.bulk.shared::cta.global.{TX} [%r0+16], [%out], 16, [%r0+4];", "is not aligned"),
        ])

    def test_a_copy_has_a_legal_size_alignment_and_block(self):
        self.assert_faults("bad_address", [
            ("@%p0 cp.async.ca.shared.global [%r0+16], [%out], 4, 8;", "a copy of 4 bytes cannot read 8"),
            ("@%p0 cp.async.ca.shared.global [%r0+20], [%out], 8;", "misaligned"),
            ("@%p0 cp.async.ca.shared.global [%r0+16], [%out+4], 8, 4;", "misaligned"),
            ("@%p0 cp.async.ca.shared.global [%r1+16], [%out], 4;", "is in another block"),
            (f"@%p0 cp.async.bulk.shared::cta.global.{TX} [%r1+16], [%out], 16, [%r1];", "is in another block"),
            (f"@%p0 cp.async.bulk.shared::cta.global.{TX} [%r0+8], [%out], 16, [%r0];", "misaligned"),
            (f"@%p0 cp.async.bulk.shared::cta.global.{TX} [%r0+16], [%out], 8, [%r0];", "not a multiple of 16"),
            ("@%p0 cp.async.bulk.global.shared::cta.bulk_group [%out], [%r1+16], 16;", "is in another block"),
            (f"@%p0 st.async.shared::cluster.{TX}.u64 [%r1+20], 1, [%r1];", "misaligned"),
            ("@%p0 cp.async.bulk.prefetch.L2.global [%out], 24;", "not a multiple of 16"),
            ("@%p0 cp.async.bulk.prefetch.L2.global [%out+8], 16;", "misaligned"),
        ])

    def test_what_is_forbidden_but_harmless_is_a_warning(self):
        for body, phrase in [
            (f"st.async.shared::cluster.{TX}.u32 [bars+16], 1, [bars];", "more than one block"),
            (f"red.async.relaxed.cluster.shared::cluster.{TX}.add.u32 [bars+16], 1, [bars];", "another block"),
            (f"cp.async.bulk.shared::cluster.shared::cta.{TX} [bars+16], [bars+16], 16, [bars];", "another block"),
            ("mbarrier.arrive.shared.b64 %d0, [bars]; mbarrier.pending_count.b64 %r0, %d0;", ".noComplete"),
        ]:
            with self.subTest(body):
                launch = self.kernel("mbarrier.init.shared.b64 [bars], 9;" + body, grid=3, block=1)
                (warning,) = self.report(*launch)["warnings"]
                self.assert_says(warning["message"], phrase)
                self.assertEqual(self.report(*launch, "--strict", status=1)["faults"][0]["kind"], warning["kind"])

    def test_an_illegal_form_is_refused_with_its_line(self):
        for body, phrase in [
            ("fence.proxy.wobbly;", ".wobbly does not belong"),
            ("barrier.cluster.wait.release;", "the nearest form is barrier.cluster.wait{.acquire}{.aligned}"),
            ("mbarrier.arrive.release.shared.b64 _, [bars];", "the nearest form is mbarrier.arrive"),
            ("cp.async.cg.shared.global [bars], [%out], 8;", "copies 16 bytes"),
            ("setmaxnreg.inc.sync.aligned.u32 100;", "a multiple of 8 from 24 to 256"),
        ]:
            self.assert_says(self.cbar("run", *self.kernel(body), status=2).stderr, f"k.ptx:{BODY_LINE}:", phrase)


class Limits(ProgramCase):
    def test_endless_recursion_in_many_threads_ends_at_a_depth_that_all_have_room_for(self):
        self.write("k.ptx", """.version 8.0\n.target sm_90a\n.address_size 64
            .func again() { .local .b8 frame[64]; st.local.u8 [frame], 1; call again; }\n.entry k() { call again; }""")
        run = self.cbar("run", "k.ptx", "--grid", 64, "--block", 1024, "--engine", "tlm", status=1)
        self.assertRegex(run.stderr, r"calls are limited to a depth of \d\d\d?\b")


class Directives(ProgramCase):
    def with_directives(self, directives, body, **shape):
        launch = self.kernel(body, **shape)
        self.write("k.ptx", (self.folder / "k.ptx").read_text().replace("out) {", f"out) {directives} {{"))
        return launch

    def trade(self, directives, fewer, more, block=384):
        """The first four warps give up registers, and are the last to come."""
        return self.with_directives(directives, f"""setp.lt.u32 %p0, %warp, 4; @%p0 nanosleep.u32 500;
            @%p0 setmaxnreg.dec.sync.aligned.u32 {fewer}; @!%p0 setmaxnreg.inc.sync.aligned.u32 {more};
            bar.sync 0;""", block=block)

    def test_setmaxnreg_waits_for_the_pool_and_hangs_beyond_it(self):
        for directives in (".maxntid 384 .minnctapersm 1", ".maxnreg 168"):
            self.cbar("run", *self.trade(directives, 40, 232))
            self.assert_says(self.cbar("run", *self.trade(directives, 40, 240), status=1).stderr,
                             "error[deadlock]: setmaxnreg.inc is stuck: a warp needs 72 more registers", "pool has 8")

    def test_without_a_count_at_entry_only_the_register_file_limits_setmaxnreg(self):
        self.cbar("run", *self.trade("", 24, 240))
        self.cbar("run", *self.trade("", 24, 240, block=512), status=1)

    def test_setmaxnreg_goes_the_way_that_it_says(self):
        self.assert_says(self.cbar("run", *self.trade(".maxnreg 64", 72, 64), status=1).stderr,
                         "setmaxnreg.dec asks for 72 registers a thread, but the warp has 64")

    def test_with_blocksareclusters_the_grid_counts_clusters(self):
        body = "red.global.add.u32 [%out], 1; st.global.u32 [%out+4], %nctaid.x; st.global.u32 [%out+8], %nclusterid.x;"
        launch = self.with_directives(".blocksareclusters .reqntid 1 .reqnctapercluster 2", body, grid=3, block=1)
        self.cbar("run", *launch, "--dump", "out=out.txt")
        self.assertEqual((self.folder / "out.txt").read_text().split(), ["6", "6", "3", "0"])
        self.assert_says(self.cbar("run", *self.with_directives(".blocksareclusters", ""), status=2).stderr,
                         "needs a kernel with .reqntid and .reqnctapercluster")


class Lanes(ProgramCase):
    def words(self, body, engine, block=32):
        self.cbar("run", *self.kernel(body, block=block), "--engine", engine, "--dump", "out=out.txt")
        return [int(word) for word in (self.folder / "out.txt").read_text().split()]

    def test_a_special_register_moves_as_a_vector(self):
        body = "mov.v4.u32 {%r0, %r1, %r2, %r3}, %ntid; st.global.v4.u32 [%out], {%r0, %r1, %r2, %r3};"
        self.assertEqual(self.words(body, "tlm", block="5,3,2"), [5, 3, 2, 0])

    def test_lanes_that_wait_together_take_the_shortest_of_their_times(self):
        for wait in ("nanosleep.u32 %r0;", "mbarrier.try_wait.parity.shared.b64 %p1, [bars], 0, %r0;"):
            body = f"""setp.eq.u32 %p0, %thread, 7; @%p0 mbarrier.init.shared.b64 [bars], 1; bar.sync 0;
            selp.u32 %r0, 1000, 90000, %p0; {wait} red.global.max.u32 [%out], %globaltimer_lo;"""
            for engine in ("tlm", "lockstep"):
                self.assertAlmostEqual(self.words(body, engine)[0], 1100, delta=100, msg=wait)

    def test_a_lane_that_sleeps_or_is_suspended_holds_up_no_other(self):
        for wait in ("nanosleep.u32 50000;", "mbarrier.try_wait.parity.shared.b64 %p1, [bars], 0, 50000;"):
            body = f"""setp.eq.u32 %p0, %thread, 0; @%p0 mbarrier.init.shared.b64 [bars], 1; @%p0 {wait}
            @%p0 st.global.u32 [%out], %globaltimer_lo; @!%p0 st.global.u32 [%out+4], %globaltimer_lo;"""
            for engine in ("tlm", "lockstep"):
                waiter, others = self.words(body, engine)[:2]
                self.assertAlmostEqual(waiter, 50100, delta=100, msg=wait)
                self.assertLess(others, 200, wait)

    def test_a_sleeping_lane_survives_preemption(self):
        body = """setp.eq.u32 %p0, %thread, 0; mov.u32 %r0, %clock; @%p0 nanosleep.u32 5000; mov.u32 %r1, %clock;
        sub.u32 %r1, %r1, %r0; @%p0 st.global.u32 [%out], %r1;"""
        report = self.report(*self.kernel(body), "--preempt-every", 500, "--dump", "out=out.txt")
        self.assertGreater(report["preemptions"], 0)
        self.assertAlmostEqual(int((self.folder / "out.txt").read_text().split()[0]), 8775, delta=50)

    def test_a_try_wait_that_passes_at_once_leaves_the_warp_converged(self):
        body = """setp.eq.u32 %p0, %thread, 0; @%p0 mbarrier.init.shared.b64 [bars], 1;
        @%p0 mbarrier.try_wait.parity.shared.b64 %p1, [bars], 1; activemask.b32 %r0; st.global.u32 [%out], %r0;"""
        self.assertEqual(self.words(body, "lockstep")[0], 0xFFFFFFFF)
