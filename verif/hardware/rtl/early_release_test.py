"""CBAR is built with RTL whose named barriers release one arrival early. The engines that use the RTL must show it."""
from program_case import CORPUS, ProgramCase

RING = ["run", CORPUS / "ptx/block.ptx", "--kernel", "ring", "--grid", 16, "--block", 256,
        "--buffer", "out:u32:4096", "--arg", "out", "--arg", 200, "--dump", "out=out.bin"]
RECORDED = (CORPUS / "expected/ring.bin").read_bytes()


class EarlyRelease(ProgramCase):
    def answer(self):
        dump = self.folder / "out.bin"
        return dump.read_bytes() if dump.exists() else None

    def test_the_model_in_the_same_program_gives_the_right_answer(self):
        self.cbar(*RING, "--engine", "model")
        self.assertEqual(self.answer(), RECORDED)

    def test_lockstep_stops_with_the_cycle_the_sm_the_signal_and_both_values(self):
        message = self.cbar(*RING, "--engine", "lockstep", status=3).stderr
        self.assertRegex(" ".join(message.split()),
                         r"disagree in cycle \d+ on SM \d+: \w+.* is .+ in the model and .+ in the RTL")

    def test_the_rtl_alone_does_not_give_the_right_answer(self):
        message = self.cbar(*RING, "--engine", "rtl", status=3).stderr
        self.assert_says(message, "woken early = note: expected: no wake")
        self.assertNotEqual(self.answer(), RECORDED)
