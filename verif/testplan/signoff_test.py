"""How scripts/signoff resumes and reports, with steps that take no time."""
import contextlib
import io
import runpy
import tempfile
import unittest
from pathlib import Path

SIGNOFF = runpy.run_path(str(Path(__file__).resolve().parents[2] / "scripts/signoff"))


class SignOff(unittest.TestCase):
    def setUp(self):
        self.out = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.redirect_stdout(io.StringIO()))

    def sign_off(self, wanted=("first", "second"), digest="a"):
        """Each step notes that it ran. The second passes only once the file `mended` exists."""
        steps = [SIGNOFF["Step"](name, [["sh", "-c", f"cd {self.out}; echo {name} | tee -a ran; {test}"]], 1)
                 for name, test in (("first", "true"), ("second", "test -e mended"))]
        passed = SIGNOFF["sign_off"](steps, list(wanted), digest, self.out)
        return passed, (self.out / "ran").read_text().split(), (self.out / "report.md").read_text()

    def test_only_what_has_not_passed_on_these_sources_runs_again(self):
        passed, ran, report = self.sign_off()
        self.assertEqual((passed, ran), (False, ["first", "second"]))
        self.assertRegex(report, "(?s)Sign-off: not passed.*first: passed.*second: FAILED")
        (self.out / "mended").touch()
        passed, ran, report = self.sign_off()
        self.assertEqual((passed, ran[2:]), (True, ["second"]))
        self.assertIn("Sign-off: passed", report)
        self.assertEqual(self.sign_off(digest="b")[1][3:], ["first", "second"])

    def test_some_of_the_steps_are_no_sign_off(self):
        passed, ran, report = self.sign_off(["first"])
        self.assertEqual((passed, ran), (True, ["first"]))
        self.assertRegex(report, "(?s)Sign-off: not passed.*second: not run")
