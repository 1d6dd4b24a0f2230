"""The files are what IEEE 1364 and GTKWave's own tools take them for."""
import os
import re
import shutil
import subprocess

from program_case import CORPUS, EXAMPLES, ROOT, ProgramCase

EXCHANGE = EXAMPLES / "cluster_exchange.toml"

# One line of a four-state VCD, by the grammar in clause 18.2 of IEEE 1364-2005.
STANDARD = re.compile(r"""
    \$(version|comment)\ [^$]*\ \$end | \$timescale\ (1|10|100)[munpf]?s\ \$end
  | \$scope\ module\ [A-Za-z_]\w*\ \$end | \$upscope\ \$end | \$enddefinitions\ \$end | \$dumpvars | \$end
  | \$var\ (wire|reg|integer|event)\ [1-9]\d*\ [!-~]+\ [A-Za-z_]\w*(\ \[\d+:0\])?\ \$end
  | \#\d+ | [01xz][!-~]+ | b[01xz]+\ [!-~]+""", re.VERBOSE)


def histories(vcd):
    """Each variable's changes, by its path."""
    scopes, changes, paths, time = [], {}, {}, 0
    head, body = vcd.split("$enddefinitions")
    for command, *words in (each.split() for each in head.split("$end") if each.strip()):
        if command == "$scope":
            scopes.append(words[1])
        elif command == "$upscope":
            scopes.pop()
        elif command == "$var":
            paths[".".join([*scopes, words[3]])] = changes.setdefault(words[2], [])
    for line in body.splitlines():
        if line[0] == "#":
            time = int(line[1:])
        elif line[0] in "bs":
            value, code = line[1:].split()
            changes[code].append((time, value.lstrip("0") or "0"))
        elif line[0] in "01":
            changes[line[1:]].append((time, line[0]))
    return paths


class Formats(ProgramCase):
    def vcd(self, *words, status=0):
        self.cbar("run", *words, "--vcd", "run.vcd", status=status)
        return (self.folder / "run.vcd").read_text()

    def tool(self, *words):
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def test_every_line_is_standard_and_no_value_is_wider_than_its_variable(self):
        vcd = self.vcd(EXAMPLES / "hang.toml", status=1)
        self.assertEqual([line for line in vcd.splitlines() if not STANDARD.fullmatch(line)], [])
        widths = {code: int(bits) for bits, code in re.findall(r"\$var wire (\d+) (\S+)", vcd)}
        self.assertEqual([code for bits, code in re.findall(r"(?m)^b(\w+) (\S+)", vcd) if len(bits) > widths[code]], [])

    def test_a_word_is_its_number_on_the_port_and_a_text_its_letters(self):
        signals = histories(self.vcd(*self.kernel("bar.sync 0;", block=32)))
        self.assertEqual([value for _, value in signals["rtl.sm0.issue.opcode"]], ["z", "10", "z", "0", "z"])
        self.assertEqual(signals["rtl.sm0.slot0.kernel"][0][1], f"{ord('k'):b}")

    def test_the_period_scales_every_time_and_the_clock_falls_halfway(self):
        launch = self.kernel("bar.sync 0;")
        plain = histories(self.vcd(*launch))["model.sm0.wake.valid"]
        for period, scale, units in (("2.5ns", "10ps", 250), ("10ns", "1ns", 10), ("625ps", "100fs", 6250)):
            with self.subTest(period):
                vcd = self.vcd(*launch, "--vcd-period", period)
                self.assertIn(f"$timescale {scale} $end", vcd)
                signals = histories(vcd)
                self.assertEqual(signals["model.sm0.wake.valid"], [(time // 10 * units, bit) for time, bit in plain])
                self.assertEqual(signals["rtl.clk"][:3], [(0, "1"), (units // 2, "0"), (units, "1")])
        for period in ("2", "0ns", "-1ns", "0.5ps", "2ms", "nanns", "1GHz"):
            self.assert_says(self.cbar("run", *launch, "--vcd", "x.vcd", f"--vcd-period={period}", status=2).stderr,
                             period)

    def test_gtkwave_reads_from_an_fst_of_several_sections_what_the_vcd_has(self):
        ring = [CORPUS / "ptx/block.ptx", "--kernel", "ring", "--grid", 8, "--block", 256, "--buffer", "out:u32:2048",
                "--arg", "out", "--arg", 300, "--engine", "model"]
        self.cbar("run", *ring, "--vcd", "run.fst")
        self.assertGreater(int.from_bytes((self.folder / "run.fst").read_bytes()[65:73], "big"), 1)
        self.assertTrue(histories(self.tool("fst2vcd", "run.fst")) == histories(self.vcd(*ring, "--vcd-words")))
        self.assert_says(self.cbar("waves", "run.fst", "--diff", "run.vcd").stdout, "no difference")

    def test_an_fst_that_gtkwave_has_written_is_read_too(self):
        self.vcd(EXCHANGE, "--vcd-words")
        self.tool("vcd2fst", "run.vcd", "theirs.fst")
        self.assert_says(self.cbar("waves", "theirs.fst", "--diff", "run.vcd").stdout, "no difference")

    def test_the_committed_filters_have_the_present_words(self):
        self.tool(ROOT / "scripts/generate-filters", self.folder, os.environ["CBAR"])
        made, committed = ({path.name: path.read_text() for path in folder.glob("*.txt")}
                           for folder in (self.folder, ROOT / "waves"))
        self.assertEqual(made, committed, "run scripts/generate-filters")
        self.assertIn("\n2 sync\n", made["opcode.txt"])

    def test_a_program_without_its_filters_writes_them_beside_the_waves(self):
        self.tool(shutil.copy(os.environ["CBAR"], self.folder), "run", EXCHANGE, "--vcd", "run.vcd")
        self.assertIn(" ./cbar-filters/opcode.txt\n", (self.folder / "run.gtkw").read_text())
        self.assertIn("\n2 sync\n", (self.folder / "cbar-filters/opcode.txt").read_text())

    def test_gtkwave_opens_a_hang_on_its_cause_after_the_pair_has_been_moved(self):
        script = self.write("look.tcl", """
            set shown [list [gtkwave::getWindowStartTime] [gtkwave::getMarker] [gtkwave::getWindowEndTime]]
            puts "marker in view: [expr {$shown == [lsort -integer $shown]}]"
            for {set row 0} {$row < 40} {incr row} { puts "row: [gtkwave::getTraceValueAtMarkerFromIndex $row]" }
            gtkwave::/File/Quit""")
        (self.folder / "moved here").mkdir()
        for kind in ("vcd", "fst"):
            self.cbar("run", EXAMPLES / "hang.toml", "--vcd", f"a hang.{kind}", status=1)
            for name in (f"a hang.{kind}", "a hang.gtkw"):
                (self.folder / name).rename(self.folder / "moved here" / name)
            seen = self.tool("timeout", "60", "xvfb-run", "-a", "gtkwave", "-S", script, "moved here/a hang.gtkw")
            self.assert_says(seen, "marker in view: 1", "row: barrier 0 is stuck", "row: barrier_0 row: 12",
                             "row: cluster_wait row: 14")
