"""Each mechanism of detailed timing, by the cycles that it adds. verif/silicon compares their sum with an H100."""
import struct
import tomllib

from program_case import CORPUS, EXAMPLES, ProgramCase

# The body is timed in thread 0 of block 0, between two barriers. %at is the address of the thread's word.
TIMED = """
.shared .align 16 .b8 words[32768];
.reg .u32 %at, %peer, %bar, %begin, %v<8>; .reg .pred %first;
mov.u32 %at, words; mad.lo.u32 %at, %thread, {stride}, %at;
mov.u32 %bar, bars; xor.b32 %peer, %block, 1; mov.u32 %v0, %thread;
setp.eq.u32 %first, %thread, 0;
@%first mbarrier.init.shared.b64 [bars], {arrivals};
{setup}
barrier.cluster.arrive; barrier.cluster.wait;
mov.u32 %begin, %clock;
{body}
bar.sync 0;
mov.u32 %r0, %clock;
barrier.cluster.arrive; barrier.cluster.wait;
sub.u32 %r0, %r0, %begin;
setp.eq.and.u32 %first, %block, 0, %first;
@%first st.global.v2.u32 [%out], {{%r0, %v0}};
"""
LOAD_AND_USE = "ld.volatile.shared.u32 %v1, [%at]; xor.b32 %v0, %v0, %v1; st.volatile.shared.u32 [bars+8], %v0;"
SQUARE = "mad.lo.u32 %v0, %v0, %v0, %v0;"
THREE_TRIPS = "mov.u32 %v7, 0; trip: {} add.u32 %v7, %v7, 1; setp.lt.u32 %p0, %v7, 3; @%p0 bra trip;"
WAIT = "again: mbarrier.try_wait.parity.shared.b64 %p0, [bars], 0; @!%p0 bra again;"


class DetailedTiming(ProgramCase):
    def cycles(self, body, *settings, block=32, grid=1, cluster=1, stride=4, arrivals=1000000, setup=""):
        text = TIMED.format(body=body, stride=stride, arrivals=arrivals, setup=setup)
        self.cbar("run", *self.kernel(text, grid, block), "--cluster", cluster, "--config", "h100", "--quiet",
                  "--set", f"device.sms={cluster}", *(f"--set={each}" for each in settings), "--dump", "out=out.bin")
        return struct.unpack_from("I", (self.folder / "out.bin").read_bytes())[0]

    def paid(self, setting, body, **launch):
        """How many times the body pays a latency."""
        return (self.cycles(body, f"{setting}=2000", **launch) - self.cycles(body, f"{setting}=1000", **launch)) / 1000

    def test_a_load_takes_a_pass_for_each_word_in_its_busiest_bank(self):
        for stride, passes in [(0, 1), (4, 1), (12, 1), (8, 2), (24, 2), (32, 8), (128, 32), (132, 1)]:
            with self.subTest(stride):
                self.assertEqual(self.paid("detail.conflict", LOAD_AND_USE, stride=stride), passes - 1)

    def test_a_wide_load_takes_several_passes_and_an_atomic_one_for_each_lane_on_a_word(self):
        use = "st.volatile.shared.u32 [bars+8], %v1;"
        wide = "ld.volatile.shared.v4.u32 {%v1, %v2, %v3, %v4}, [%at];"
        self.assertEqual(self.paid("detail.conflict", wide + use, stride=16), 3)
        self.assertEqual(self.paid("detail.conflict", "atom.shared.exch.b32 %v1, [%at], %v0;" + use, stride=0), 31)

    def test_aligned_neighbouring_loads_become_one(self):
        loads = "".join(f"ld.shared.u32 %v1, [%at+{4 * i}]; xor.b32 %v0, %v0, %v1;" for i in range(16))
        self.assertLess(self.cycles(loads, stride=0, block=1024), 0.6 * self.cycles(loads, stride=4, block=1024))

    def test_aligned_neighbouring_stores_become_one_in_either_order(self):
        def stores(*offsets):
            body = "".join(f"st.shared.u32 [%at+{offset}], %v0;" for offset in offsets) + "bar.sync 0;"
            return self.cycles(body * 8, stride=8, block=1024)
        self.assertEqual(stores(0, 4), stores(4, 0))
        self.assertLess(stores(0, 4), 0.8 * stores(4, 8))

    def test_copies_and_parts_of_an_address_cost_nothing(self):
        plain = self.cycles(SQUARE * 2 + LOAD_AND_USE)
        moved = "mov.u32 %v2, %v0; mov.u32 %v0, %v2;"
        self.assertEqual(self.cycles(SQUARE + moved + SQUARE + LOAD_AND_USE), plain)
        offset = "add.u32 %v3, %at, 128;" + LOAD_AND_USE.replace("%at", "%v3")
        self.assertEqual(self.cycles(offset), self.cycles(LOAD_AND_USE))

    def test_independent_arithmetic_hides_behind_a_load(self):
        other = "ld.volatile.shared.u32 %v1, [%at]; mul.lo.u32 %v1, %v1, %v1;" + SQUARE * 3 + "xor.b32 %v0, %v0, %v1;"
        self.assertEqual(self.cycles(other), self.cycles(other.replace(SQUARE, "")))
        in_order = "detail.enabled=0"
        self.assertGreater(self.cycles(other, in_order), self.cycles(other.replace(SQUARE, ""), in_order))

    def test_a_scheduler_starts_an_integer_instruction_every_other_cycle(self):
        more, fewer = (self.cycles(SQUARE * count, block=1024) for count in (200, 100))
        self.assertAlmostEqual((more - fewer) / 100, 8 * 2, delta=1)

    def test_arithmetic_takes_its_issue_slots_only_when_its_operands_have_come(self):
        def cycles(latency):
            body = "ld.volatile.shared.u32 %v0, [%at];" + SQUARE * 50
            return self.cycles(body, f"latency.shared={latency}", block=1024)
        self.assertAlmostEqual(cycles(400) - cycles(100), 300, delta=8)

    def test_what_a_block_repeats_or_no_trip_changes_is_worked_out_once(self):
        divide = "div.u32 %v{0}, %thread, %bar; add.u32 %v0, %v0, %v{0};"
        self.assertEqual(self.paid("detail.divide", divide.format(1) + divide.format(2)), 2)
        self.assertEqual(self.paid("detail.divide", THREE_TRIPS.format(divide.format(1))), 0)

    def test_a_loop_with_a_branch_reads_the_window_of_shared_memory_in_every_trip(self):
        load = "ld.volatile.shared.u32 %v1, [words]; xor.b32 %v0, %v0, %v1;"
        branch = "setp.eq.u32 %p1, %v0, 99; @%p1 bra over;" + SQUARE * 8 + "over:"
        self.assertEqual(self.paid("detail.address", THREE_TRIPS.format(load)), 0)
        self.assertEqual(self.paid("detail.address", THREE_TRIPS.format(load + branch)), 3)
        rank = "mov.u32 %v3, %cluster_ctarank;"
        self.assertEqual(self.paid("detail.address", THREE_TRIPS.format(load + branch), setup=rank), 0)

    def test_a_short_branch_becomes_a_guard_and_a_long_one_is_taken(self):
        def skip(count):
            return "setp.ne.u32 %p0, %block, 9; @%p0 bra over;" + SQUARE * count + "over:"
        self.assertEqual((self.paid("latency.jump", skip(7)), self.paid("latency.jump", skip(8))), (0, 1))
        self.assertEqual(self.paid("detail.guard", skip(7)), 1)

    def test_lanes_that_part_pay_for_it_and_for_meeting_again(self):
        def skip(who, bound):
            return f"setp.lt.u32 %p0, {who}, {bound}; @%p0 bra over;" + SQUARE * 8 + "over:"
        for body, split, join in [(skip("%block", 5), 0, 0), (skip("%thread", 99), 0, 1), (skip("%thread", 5), 1, 1)]:
            self.assertEqual((self.paid("detail.split", body), self.paid("detail.join", body)), (split, join))

    def test_the_reciprocal_of_a_fixed_divisor_leaves_the_loop(self):
        loop = "mov.u32 %v2, 0; round: rem.u32 %v0, %v0, {}; add.u32 %v2, %v2, 1;"
        loop += "setp.lt.u32 %p0, %v2, 3; @%p0 bra round;"
        self.assertEqual([self.paid("detail.divide", loop.format(by)) for by in ("%at", "%v0", "7")], [3, 6, 0])

    def test_a_short_counted_loop_is_unrolled_by_four_unless_a_pragma_forbids_it(self):
        loop = "mov.u32 %v7, 0; trip: {} ld.shared.u32 %v1, [%at]; add.u32 %at, %at, 128; xor.b32 %v0, %v0, %v1;"
        loop += "add.u32 %v7, %v7, 1; setp.lt.u32 %p0, %v7, 12; @%p0 bra trip;"
        self.assertEqual(self.paid("latency.shared", loop.format("")), 3)
        self.assertEqual(self.paid("latency.shared", loop.format('.pragma "nounroll";')), 12)

    def test_a_floating_point_atomic_loads_and_swaps_once_for_each_lane_on_a_word(self):
        add = "red.shared.add.f32 [%at], 0f3F800000;"
        self.assertEqual([self.paid("latency.shared", add, stride=stride) for stride in (4, 0)], [2, 64])

    def test_arithmetic_between_the_last_two_barriers_of_a_block_comes_before_both(self):
        arrive, wait = "bar.arrive 1, 32;", "bar.sync 2, 32;"
        between, before = (self.cycles(THREE_TRIPS.format(body))
                           for body in (arrive + SQUARE * 9 + wait, SQUARE * 9 + arrive + wait))
        self.assertEqual(between, before)

    def test_nobody_waits_for_an_arrival_whose_token_is_not_read(self):
        arrive = "mbarrier.arrive.shared.b64 %d0, [bars];"
        self.assertEqual(self.paid("latency.word", arrive), 0)
        self.assertEqual(self.paid("latency.word", arrive + "st.shared.u64 [bars+8], %d0;"), 1)

    def test_only_a_wait_that_was_parked_is_slow_to_resume(self):
        arrive = "@%first mbarrier.arrive.shared.b64 _, [bars];"
        self.assertEqual(self.paid("detail.resume", WAIT, arrivals=1, setup=arrive), 0)
        late = "setp.eq.u32 %p1, %thread, 32; @%p1 nanosleep.u32 100; @%p1 mbarrier.arrive.shared.b64 _, [bars];"
        self.assertEqual(self.paid("detail.resume", late + WAIT, arrivals=1, block=64), 1)

    def test_each_warp_that_was_parked_passes_the_memory_pipe_again(self):
        late = "setp.eq.u32 %p1, %thread, 32; @%p1 nanosleep.u32 2000; @%p1 mbarrier.arrive.shared.b64 _, [bars];"
        slow, fast = (self.cycles(late + WAIT, f"interval.mbarrier={each}", arrivals=1, block=512) for each in (40, 20))
        self.assertGreaterEqual(slow - fast, 14 * 20)

    def test_reads_of_one_block_queue_at_its_link(self):
        read = "mapa.shared::cluster.u32 %v2, %at, 1; ld.volatile.shared::cluster.u32 %v1, [%v2];"
        body = read + "xor.b32 %v0, %v0, %v1; barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
        few, many = (self.cycles(body, "detail.remote_bytes=4", grid=size, cluster=size, block=256) for size in (2, 4))
        self.assertAlmostEqual(many - few, 2 * 8 * 128 / 4, delta=16)

    def test_asynchronous_stores_take_the_links_time_for_their_bytes(self):
        body = """@%first mbarrier.arrive.expect_tx.shared.b64 _, [bars], 1024;
            mapa.shared::cluster.u32 %v2, %at, %peer; mapa.shared::cluster.u32 %v3, %bar, %peer;
            st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%v2], %v0, [%v3];""" + WAIT
        launch = {"grid": 2, "cluster": 2, "block": 256, "arrivals": 1}
        slow, fast = (self.cycles(body, f"detail.remote_bytes={rate}", **launch) for rate in (1, 2))
        self.assertEqual(slow - fast, 1024 - 512)
        self.assertEqual(self.paid("detail.remote_copy", body, **launch), 1)

    def test_a_fence_that_misses_the_window_waits_for_the_next_trip(self):
        def fence(delay):
            return f"setp.eq.u32 %p0, %warp, 0; @%p0 bra early; {SQUARE * delay} early: fence.acq_rel.gpu;"
        self.assertEqual([self.paid("fence.trip", fence(delay), block=64) for delay in (2, 20)], [1, 2])

    def test_the_oldest_block_of_a_crowded_sm_waits_only_for_the_queue(self):
        alone, crowded = (self.cycles("bar.sync 0;" * 100, block=256, grid=grid) for grid in (1, 8))
        self.assertLess(crowded, 2 * alone)
        in_turn = self.cycles("bar.sync 0;" * 100, "detail.barrier_queue=1000", block=256, grid=8)
        self.assertGreater(in_turn, 2.5 * alone)

    def test_a_fault_in_an_arrival_that_nobody_waits_for_has_its_place(self):
        launch = self.kernel("mbarrier.init.shared.b64 [bars], 1;\nmbarrier.arrive.shared.b64 _, [bars], 5;", block=1)
        plain, detailed = (self.report(*launch, "--set", f"detail.enabled={on}", status=1)["faults"][0]
                           for on in (0, 1))
        for key in ("kind", "message", "place"):
            self.assertEqual(detailed[key], plain[key])

    def test_a_stored_configuration_without_the_section_is_not_detailed(self):
        stored = self.cbar("config", "h100").stdout.split("\n[detail]")[0]
        completed = tomllib.loads(self.cbar("config", self.write("stored.toml", stored)).stdout)
        self.assertEqual((completed["detail"]["enabled"], completed["device"]["sms"]), (0, 132))

    def test_the_section_changes_nothing_unless_it_is_enabled(self):
        section = tomllib.loads(self.cbar("config").stdout)["detail"]
        changes = [f"--set=detail.{key}={value + 9}" for key, value in section.items() if key != "enabled"]
        ring = [CORPUS / "ptx/mbarrier.ptx", "--kernel", "remote_ring", "--grid", 8, "--block", 64, "--cluster", 4,
                "--buffer", "out:u32:512", "--arg", "out", "--arg", 9]
        for launch in (ring, [EXAMPLES / "cluster_exchange.toml"]):
            self.assertEqual(self.report(*launch, *changes)["cycles"], self.report(*launch)["cycles"])
