"""The generator of mutants, and the score on a run. scripts/mutate itself takes too long for CTest."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from mutation.design import Design
from mutation.mutants import draw, find_mutants, plant
from mutation.signals import Signals
from mutation.syntax import RtlError
from mutation.score import ReasonError, Score, read_reasons

ROOT = Path(__file__).resolve().parents[2]
MODULE = """module m #(parameter int W = 2 + 2) (input logic [W-1:0] a, b);
  assign y = a[W-1] && b < c;  // d || e
  assign unused = a ^ b;
  part #(.N(W + 1)) u (.clk_i(clk & on), .go_i(!a), .done_o(z));
  always_ff @(posedge clk) for (int i = 0; i < W; i++) if (go) q <= '0;
`ifndef SYNTHESIS
  always_ff @(posedge clk) if (a) seen <= 1'b1;
`endif
endmodule
"""


def names(text):
    return [mutant.name for mutant in find_mutants("m", text)]


def planted(text, *wanted):
    changes = {mutant.name: mutant.change for mutant in find_mutants("m", text)}
    numbered = {number: changes[name] for number, name in enumerate(wanted, 1)}
    return plant(text, numbered).replace("cbar_mutation::", "")


class Generator(unittest.TestCase):
    def test_run_time_logic_is_mutated_and_constants_clocks_and_checks_are_not(self):
        self.assertEqual(names(MODULE), [
            "m: y: a[W-1] && b < c -> '0", "m: y: a[W-1] && b < c -> a[W-1] || (b < c)",
            "m: y: a[W-1] && b < c -> a[W-1]", "m: y: a[W-1] && b < c -> b < c", "m: y: b < c -> b <= c",
            "m: .go_i: !a -> '0", "m: .go_i: !a -> a",
            "m: if q: go -> 1'b0", "m: if q: go -> 1'b1", "m: if q: go -> !(go)",
            "m: q: q <= '0; -> ;", "m: q: '0 -> '0 + 1'b1"])

    def test_a_generate_condition_stays_constant(self):
        generated = "if (W > 4) begin : g_wide assign y = a; end else if (W < 1) begin : g_bad $error(\"W\"); end"
        self.assertEqual(names(generated + " assign z = b;"), names("assign y = a; assign z = b;"))

    def test_operators_bind_as_in_the_language(self):
        self.assertIn("m: y: b & c == d -> b", names("assign y = a | b & c == d;"))
        self.assertIn("m: y: a - b - c -> a - b", names("assign y = a - b - c;"))

    def test_a_default_is_never_dropped_but_what_overrides_it_is(self):
        dropped = [name for name in names("always_comb begin s = '0; s.x = a; end") if name.endswith("-> ;")]
        self.assertEqual(dropped, ["m: s.x: s.x = a; -> ;"])

    def test_names_survive_other_edits_and_repeats_are_numbered(self):
        self.assertEqual(names("\n// A comment.\n" + MODULE.replace(" && ", "\n  &&  ")), names(MODULE))
        self.assertIn("m: y: !a -> a #2", names("assign y = {!a, !a};"))

    def test_guards_nest_and_each_has_one_fault(self):
        self.assertEqual(planted("assign y = !a && b;", "m: y: !a -> a", "m: y: !a && b -> b"),
                         "assign y = (active == 2 ? (b) : ((active == 1 ? (a) : (!a)) && b));")

    def test_a_dropped_assignment_does_not_capture_the_next_else(self):
        self.assertEqual(planted("if (c) q <= a; else q <= b;", "m: q: q <= a; -> ;"),
                         "if (c) begin if (active != 1) q <= a; end  else q <= b;")

    def test_text_outside_the_subset_is_refused_with_its_line(self):
        with self.assertRaisesRegex(RtlError, "line 2: expected ';', not 'dist'"):
            names("\nassign y = a dist {1};")


class Slips(unittest.TestCase):
    SIGNALS = Signals({"clk_i": 1, "go_i": 1, "a": 8, "b": 8, "q": 8}, {"lanes": 32})

    def of_kind(self, kind, text):
        return [mutant.name for mutant in find_mutants("m", text, self.SIGNALS) if mutant.change.kind == kind]

    def test_bits_are_dropped_from_vectors_and_comparisons_alone(self):
        dropped = self.of_kind("dropped bit", "assign y = go_i && a == b && |x[s].lanes;")
        self.assertEqual([re.sub(r"\d+", "N", name) for name in dropped],
                         ["m: y: a == b -> ignoring bit N", "m: y: a -> without bit N", "m: y: b -> without bit N",
                          "m: y: x[s].lanes -> without bit N"])

    def test_a_sum_loses_its_top_bit_or_a_carry(self):
        self.assertEqual(self.of_kind("truncated width", "assign q = a + 1;"), ["m: q: a + 1 -> in 7 bits"])
        self.assertRegex(*self.of_kind("broken carry", "assign q = a + 1;"), "no carry into bit [1-7]$")

    def test_a_reset_is_missed_but_keeps_its_priority(self):
        text = "if (!rst_ni) q <= '0; else if (x) begin q <= a; end else if (y) q <= b;"
        self.assertEqual(self.of_kind("missing reset", text), ["m: q: q <= '0; -> ;"])
        self.assertEqual(self.of_kind("swapped priority", text), ["m: if q: x -> after the next test"])

    def test_a_late_input_gets_a_flip_flop(self):
        text = "module m (\n);\nassign y = go_i;"
        late, = (each.change for each in find_mutants("m", text, self.SIGNALS) if each.change.kind == "one cycle late")
        self.assertRegex(plant(text, {1: late}), r"(?s)late__go_i <= go_i;.*\? \(late__go_i\)")


class RealRtl(unittest.TestCase):
    design = Design(ROOT / "rtl")
    candidates = design.mutants()

    def test_a_sample_reaches_every_module_that_is_hardware(self):
        modules = {name for name, text in self.design.sources.items() if re.search("^module ", text, re.MULTILINE)}
        hardware = {name for name in modules if not name.endswith(("_checker", "_check"))}
        sample = draw(self.candidates, 600, 1)
        self.assertEqual(len(sample), 600)
        self.assertEqual(len({mutant.change.kind for mutant in sample}), 14)
        self.assertEqual({mutant.module for mutant in sample}, hardware | {"cbar_pkg"})

    def test_a_sample_depends_on_its_seed_alone(self):
        self.assertEqual(set(draw(self.candidates, 200, 1)), set(draw(self.candidates[::-1], 200, 1)))
        self.assertNotEqual(draw(self.candidates, 200, 1), draw(self.candidates, 200, 2))

    def plant_all(self, folder):
        self.design.write(Path(folder), {mutant: number for number, mutant in enumerate(self.candidates, 1)})

    def test_verilator_takes_every_mutant(self):
        with tempfile.TemporaryDirectory() as folder:
            self.plant_all(folder)
            lint = subprocess.run([os.environ["VERILATOR"], "--lint-only", "-Wno-fatal", "--top-module", "cbar_top",
                                   "-GSms=1", "-F", Path(folder, "cbar.f")], capture_output=True, text=True)
        self.assertEqual(lint.returncode, 0, re.findall("%Error.*", lint.stderr))

    def test_every_reason_names_a_mutant(self):
        reasons = read_reasons(ROOT / "verif/mutation/survivors.toml")
        self.assertEqual(set(reasons) - {mutant.name for mutant in self.candidates}, set())

    def test_the_copy_has_each_guard_once_and_keeps_its_line_numbers(self):
        with tempfile.TemporaryDirectory() as folder:
            self.plant_all(folder)
            copies = {name: Path(folder, f"{name}.sv").read_text() for name in self.design.sources}
        guards = sorted(int(number) for number in re.findall(r"::active [=!]= (\d+)", "".join(copies.values())))
        self.assertEqual(guards, list(range(1, len(self.candidates) + 1)))
        for name, text in self.design.sources.items():
            self.assertEqual(copies[name].count("\n"), text.count("\n"), name)


class Scores(unittest.TestCase):
    mutants = find_mutants("m", "assign y = !a;" * 50)
    first, second = (mutant.name for mutant in mutants[:2])

    def score(self, survivors, reasons):
        failures = {mutant: None if mutant.name in survivors else "seed 3" for mutant in self.mutants}
        return Score(failures, reasons, self.mutants)

    def test_a_survivor_needs_a_reason(self):
        self.assertEqual(self.score([self.first], {}).complaints(), [f'm.sv:1: no check catches "{self.first}"'])
        self.assertEqual(self.score([self.first], {self.first: "missed"}).complaints(), [])

    def test_a_reason_is_stale_if_its_mutant_is_caught_or_gone(self):
        self.assertEqual(self.score([], {"gone": "missed", self.first: "equivalent"}).complaints(),
                         ['stale reason: the RTL has no "gone"', f'stale reason: seed 3 catches "{self.first}"'])

    def test_missed_mutants_count_against_the_goal_and_equivalent_ones_do_not(self):
        both = [self.first, self.second]
        self.assertEqual(self.score(both, dict.fromkeys(both, "missed")).complaints(), ["fewer than 99% are caught"])
        self.assertEqual(self.score(both, dict.fromkeys(both, "equivalent")).totals(), (98, 98))

    def test_the_table_counts_each_outcome(self):
        table = self.score([self.first, self.second], {self.first: "equivalent"}).table("module", lambda m: m.module)
        self.assertEqual(table.splitlines()[1].split(), ["m", "100", "98", "1", "0", "1"])

    def test_malformed_reasons_are_refused(self):
        entry = '[[missed]]\nmutants = ["a"]\nreason = "Because."\n'
        for text in (entry * 2, entry.replace("missed", "ignored"), entry.replace("Because.", ""), "[["):
            with tempfile.TemporaryDirectory() as folder, self.assertRaises(ReasonError, msg=text):
                Path(folder, "survivors.toml").write_text(text)
                read_reasons(Path(folder, "survivors.toml"))
