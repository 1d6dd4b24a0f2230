"""Runs the firmware of random.c. CBAR_ATTEMPTS sets the number of seeds."""
import os

from cosim_case import HERE, CosimTest

SEED = b"the random seed\0"


class RandomFirmware(CosimTest):
    def test_gets_bus_errors_and_refusals_and_nothing_worse(self):
        image = (self.folder / self.scenario_firmware("acts_at_random")).read_bytes()
        states = set()
        for seed in range(int(os.environ.get("CBAR_ATTEMPTS", 8))):
            run = self.cosim(self.firmware(image.replace(SEED, b"%015d\0" % seed)), "--ptx", HERE / "kernels.ptx",
                             "--engine", ["lockstep", "tlm"][seed % 2], "--seed", str(seed), "--json", "report.json")
            self.assertEqual(run.returncode, 0, f"seed {seed}: {run.stderr[-2000:]}")
            self.assertRegex(run.stdout, r"^[1-9]\d* bus errors")
            states |= {job["state"] for job in self.report()["firmware"]["jobs"]}
        self.assertLessEqual({"running", "preempted", "faulted", "done", "killed", "refused"}, states)
