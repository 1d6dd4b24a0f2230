"""Runs the scenarios of control.c."""
from cosim_case import ENGINES, CosimTest

RIGHT = ["done", "the sum is right"]


class Control(CosimTest):
    def test_firmware_preempts_at_every_kind_of_barrier(self):
        self.expect("swaps_again_and_again", [*RIGHT, "parts 1fff"], ["model", "lockstep"])
        self.assertGreater(self.report()["preemptions"], 50)

    def test_saved_clusters_come_back_as_there_is_room(self):
        self.expect("swaps_into_less_room", ["preempted", *RIGHT, *RIGHT], ENGINES)

    def test_a_job_whose_context_does_not_fit_is_thawed(self):
        self.expect("has_no_room_for_the_context", ["5 refusals, nothing overwritten", *RIGHT], ENGINES)

    def test_firmware_aborts_a_cluster(self):
        self.expect("aborts_a_cluster", ["occupied 0, valid 0", "killed"], ENGINES)

    def test_a_wrong_command_is_a_bus_error_with_its_reason(self):
        for name, words in [("commands_without_a_hold", "hold its job first"),
                            ("frees_a_running_block", "the block is not quiet"),
                            ("releases_a_frozen_cluster", "must all be running, or all be free"),
                            ("restores_a_wrong_word", "not the one that the block had"),
                            ("restores_too_little", "not all restored")]:
            with self.subTest(name):
                run = self.scenario(name)
                self.assertEqual(run.returncode, 1, run.stderr)
                self.assertIn(words, run.stderr)


class JobWatchdog(CosimTest):
    def test_adds_up_time_slices(self):
        self.expect("is_stuck_between_time_slices", ["in time", "job 0, warp 0, mbarrier 0"])

    def test_names_the_job_that_waits_for_an_mbarrier_once_in_each_period(self):
        self.expect("is_stuck_on_an_mbarrier", [*RIGHT, *["running", "job 1, warp 1, mbarrier 1", "no bark"] * 2])

    def test_does_not_mind_the_waiters_of_a_faulted_job(self):
        self.expect("faults_under_the_watchdogs", ["faulted", "no bark", "the barrier block's: 1"])
