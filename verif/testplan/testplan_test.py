"""The check of the test plan fails when it should."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import check

SECTIONS = {"rules.md#Faults"}
KNOWN = {
    "tests": {"rules.Rules.Wakes/rtl", "seeds.default"},
    "coverage": {"unpark.passed"},
    "traces": {"mbarrier"},
    "silicon": {"ring"},
    "proofs": {"lane_gather"},
}
RULE = {"section": "rules.md#Faults", "says": "Something.", "tests": ["rules.Rules.Wakes", "seeds.default"],
        "coverage": ["unpark.*"], "traces": ["mbarrier"], "silicon": ["ring"], "proofs": ["lane_gather"]}


def errors(sections=SECTIONS, **changes):
    return check.plan_errors({"wakes": {**RULE, **changes}}, sections, KNOWN)


class PlanCheck(unittest.TestCase):
    def test_a_plan_whose_names_exist_passes(self):
        self.assertEqual(errors(), [])

    def test_a_name_of_any_kind_that_does_not_exist_fails(self):
        for key in KNOWN:
            for name in ("nothing", "nothing.*"):
                self.assertEqual(errors(**{key: [*RULE[key], name]}), [f"[wakes]: the list of {key} has no '{name}'"])

    def test_the_start_of_a_name_is_not_enough_and_the_nearest_is_offered(self):
        self.assertEqual(errors(tests=["seeds.def"]),
                         ["[wakes]: the list of tests has no 'seeds.def'; did you mean 'seeds.default'?"])

    def test_a_rule_needs_a_test(self):
        self.assertEqual(errors(tests=[]), ["[wakes]: 'tests' is missing"])

    def test_a_misspelt_key_or_a_bare_name_does_not_escape(self):
        self.assertIn("'proof' must be a list", errors(proof=["lane_gather"])[0])
        self.assertIn("'traces' must be a list", errors(traces="mbarrier")[0])

    def test_sections_must_exist_and_have_a_rule(self):
        self.assertIn("the specification has no 'rules.md#Gone'", errors(section="rules.md#Gone")[0])
        self.assertEqual(errors(SECTIONS | {"rules.md#New"}), ["no rule is from rules.md#New"])

    def test_a_heading_without_text_of_its_own_is_no_section(self):
        page = "# Title\n\nText.\n\n## Unit\n\n### Queues: all\n\nText.\n\n## Groups, ours\nText.\n"
        self.assertEqual(check.sections_of("a.md", page), {"a.md#Queues", "a.md#Groups"})

    def test_the_program_asks_ctest_and_cbar_and_fails_on_what_they_lack(self):
        with tempfile.TemporaryDirectory() as build:
            Path(build, "CTestTestfile.cmake").write_text("add_test(present true)\n")
            plan = Path(build, "plan.toml")
            plan.write_text('[rule]\nsection = "rules.md#Faults"\nsays = "Something."\n'
                            'tests = ["present", "gone"]\ncoverage = ["unpark.passed", "unpark.never"]\n')
            run = subprocess.run([sys.executable, check.__file__, build, os.environ["CBAR"], "--plan", plan],
                                 capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 1)
        self.assertEqual([line.split("'")[1] for line in run.stderr.splitlines() if "[rule]" in line],
                         ["gone", "unpark.never"])
