"""CBAR is built with the small preset: named and cluster barriers alone, on uneven links."""
from program_case import ProgramCase


class SmallPreset(ProgramCase):
    def replay(self, lines, status=0):
        (self.folder / "case.trace").write_text("cbar-trace 1\n" + lines)
        return self.cbar("replay", "case.trace", status=status)

    def test_random_seeds_pass_in_lockstep(self):
        self.assertIn("8 of 8 seeds passed on lockstep", self.cbar("regress", "--seeds", 8).stdout)

    def test_a_register_says_what_is_built_in(self):
        self.replay("read address=0xc result=0x4000\n")

    def test_an_operation_that_was_left_out_faults(self):
        for operation in "mbar_init count=1", "warp_sync", "collective", "group_sync", "cluster_test", "cluster_status":
            with self.subTest(operation):
                self.replay(f"launch warps=0\n{operation} warp=0\nexpect bad_barrier_id warp=0\n")

    def test_a_trace_for_other_options_is_refused_with_the_remedy(self):
        refusal = self.replay("hardware sms=3 assembled\nlaunch warps=0\n", status=2).stderr
        self.assertIn("-DCBAR_RTL_WITHOUT=''", refusal)
