"""Holds later releases to the file formats: they must read the input samples, and write all that the outputs have."""
import json
from pathlib import Path

from program_case import EXAMPLES, ProgramCase

SAMPLES = Path(__file__).resolve().parent


def members(value, path=""):
    """The path and type of everything in a JSON value."""
    if isinstance(value, dict):
        return {member for key, item in value.items() for member in members(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {member for item in value for member in members(item, path + "[]")}
    return {(path, type(value).__name__)}


class Formats(ProgramCase):
    def assert_has_all_of(self, written, sample):
        self.assertEqual(members(json.loads((SAMPLES / sample).read_text())) - members(written), set())

    def test_the_scenario_with_its_configuration_and_text_buffer_is_read(self):
        report = self.report(SAMPLES / "scenario.toml")
        self.assertEqual([buffer["as_expected"] for buffer in report["buffers"]], [None, True, True, True])
        first, second, third = report["launches"]
        self.assertEqual((first["arrived"], second["arrived"], first["occupancy"]["blocks"]), (10, 510, 4))
        self.assertEqual((third["device"], third["cluster"]), (1, [2, 1, 1]))
        self.assertGreaterEqual(third["started"], second["ended"])

    def test_reports_keep_their_members(self):
        self.assert_has_all_of(self.report(SAMPLES / "scenario.toml"), "report.json")
        self.assert_has_all_of(self.report(EXAMPLES / "hang.toml", status=1), "fault_report.json")

    def test_a_regression_keeps_its_results_and_its_coverage_points(self):
        run = self.cbar("regress", "--merge", SAMPLES / "regression")
        self.assert_says(run.stdout, "2 of 2 seeds passed")
        self.assertEqual((self.folder / "regress-out/coverage.tsv").read_text(),
                         (SAMPLES / "regression/coverage.tsv").read_text())

    def test_a_journal_may_have_passed_through_an_editor(self):
        (self.folder / "shard").mkdir()
        self.write("shard/journal.jsonl", (SAMPLES / "regression/journal.jsonl").read_text().replace("\n", "\r\n\r\n"))
        self.assert_says(self.cbar("regress", "--merge", "shard").stdout, "2 of 2 seeds passed")

    def test_a_journal_is_refused_if_a_count_is_none(self):
        (self.folder / "shard").mkdir()
        journal = (SAMPLES / "regression/journal.jsonl").read_text()
        for number in ("-1", "1.5", "9e20"):
            self.write("shard/journal.jsonl", journal.replace('"operations":8586', f'"operations":{number}'))
            self.assert_says(self.cbar("regress", "--merge", "shard", status=2).stderr, ":2: 'operations' is not")

    def test_warp_syncs_in_traces_and_contexts_keep_their_meaning(self):
        self.assert_says(self.cbar("replay", SAMPLES / "warp_syncs.trace").stdout, "lines skipped 0")

    def test_the_timeline_keeps_its_members(self):
        self.cbar("run", SAMPLES / "scenario.toml", "--timeline", "t.json")
        self.assert_has_all_of(json.loads((self.folder / "t.json").read_text()), "timeline.json")
