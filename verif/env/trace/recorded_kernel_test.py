"""cbar replay on what cbar run --record has written."""
from program_case import ProgramCase

CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"


class RecordedKernelTest(ProgramCase):
    def test_a_preempted_kernel_replays_on_every_engine(self) -> None:
        kernel = self.kernel("mbarrier.init.shared.b64 [bars], 1;\n" + CLUSTER_SYNC * 40, grid=8)
        report = self.report(*kernel, "--cluster", 4, "--preempt-every", 300, "--record", "k.trace")
        self.assertGreater(report["preemptions"], 0)
        for engine in ("lockstep", "rtl", "model", "tlm"):
            self.assert_says(self.cbar("replay", "k.trace", "--engine", engine).stdout,
                             f"operations {report['barrier_operations']},", "lines skipped 0")

    def test_a_kernel_at_fault_is_at_fault_in_its_replay(self) -> None:
        self.report(*self.kernel("mov.u32 %r1, 33; bar.sync 0, %r1;"), "--record", "k.trace", status=1)
        self.assert_says(self.cbar("replay", "k.trace", status=1).stderr, "bad_count")
