"""`cbar waves` answers from a VCD or an FST, and refuses anything else."""
import gzip
import os
import random
import subprocess

from program_case import EXAMPLES, ProgramCase

HANG = EXAMPLES / "hang.toml"

# Warp 1 is late by a loop of this many rounds.
LATE = """setp.eq.u32 %p0, %warp, 0; @%p0 bra meet; mov.u32 %r0, {};
again: sub.u32 %r0, %r0, 1; setp.ne.u32 %p1, %r0, 0; @%p1 bra again;
meet: bar.sync 3;"""

# As the first release wrote it: with strings, and one unit a cycle.
FIRST_RELEASE = """$version cbar $end $timescale 1ns $end $scope module model $end $scope module sm0 $end
$var wire 1 % issue_ready $end $scope module slot0 $end $var string 1 & warp0 $end $upscope $end $upscope $end
$upscope $end $enddefinitions $end #0 1% s- & #7 sbarrier_2 & #9
"""


class Queries(ProgramCase):
    def late(self, name, rounds, *options):
        self.cbar("run", *self.kernel(LATE.format(rounds)), "--vcd", name, *options)

    def rows(self, *words):
        return [line.split() for line in self.cbar("waves", *words).stdout.splitlines()]

    def test_a_hang_gives_its_cause_markers_barriers_and_warps_from_every_format(self):
        answers = set()
        for name, *options in (["h.vcd"], ["h.fst"], ["h.vcd", "--vcd-words", "--vcd-period", "2.5ns"]):
            self.cbar("run", HANG, "--vcd", name, *options, status=1)
            answers.add(self.cbar("waves", name).stdout.replace(name, ""))
        self.assertEqual(len(answers), 1)
        self.assert_says(answers.pop(), "last arrival", "cause barrier 0 is stuck: 1 of 4 warps",
                         "named_barriers.id0 arrivals 1, waiters {0}", "warp 0 barrier_0 since", "CUDA line 12",
                         "warps 1-3 cluster_wait since", "arrived {1-3}, missing {0}")

    def test_the_state_at_a_cycle_is_that_of_the_history(self):
        self.late("w.fst", 20)
        head, *rows = self.rows("w.fst", "--history", "sm0.slot0.named_barriers.id3")
        self.assertEqual(head, ["cycle", "arrivals", "target", "waiters", "sum"])
        self.assertEqual([row[1:4:2] for row in rows], [["0", "{}"], ["1", "{0}"], ["0", "{}"]])
        opened, closed = int(rows[1][0]), int(rows[2][0])
        for cycle in (opened - 1, opened, closed - 1, closed):
            state = self.cbar("waves", "w.fst", "--at", cycle, "--engine", "rtl").stdout
            self.assertEqual("arrivals 1, waiters {0}" in state, opened <= cycle < closed, state)
        warp = self.rows("w.fst", "--history", "rtl.sm0.slot0.warp0", "--from", opened + 1, "--to", closed)
        self.assertEqual(warp[1:], [[str(opened + 1), "barrier_3", "0", "14"], [str(closed), "running", "0", "15"]])

    def test_the_first_difference_is_where_the_earlier_warp_arrives(self):
        self.late("early.vcd", 10)
        self.late("late.fst", 20, "--engine", "rtl")
        arrival = self.rows("early.vcd", "--history", "sm0.slot0.lines.warp1.ptx")[2][0]
        for pair in (["early.vcd", "--diff", "late.fst"], ["late.fst", "--diff", "early.vcd"]):
            self.assert_says(self.cbar("waves", *pair, status=1).stdout, f"first difference is in cycle {arrival} ",
                             "rtl.sm0.issue.opcode")
            self.assert_says(self.cbar("waves", *pair, "--to", int(arrival) - 1).stdout, "no difference")

    def test_engines_periods_and_windows_make_no_difference_but_a_further_sm_does(self):
        self.late("a.vcd", 10, "--engine", "model")
        self.late("b.fst", 10, "--engine", "rtl", "--vcd-period", "3ns", "--vcd-from", 20)
        self.assert_says(self.cbar("waves", "a.vcd", "--diff", "b.fst").stdout, "no difference in cycles 20 to")
        self.cbar("run", *self.kernel(LATE.format(10), grid=2), "--vcd", "c.vcd")
        self.assert_says(self.cbar("waves", "a.vcd", "--diff", "c.vcd", status=1).stdout,
                         "sm1.slot0.context_port.warps absent {0-1}")

    def test_a_vcd_of_the_first_release_or_with_other_line_ends_or_packed_is_read(self):
        self.write("old.vcd", FIRST_RELEASE)
        self.assertEqual(self.rows("old.vcd", "--history", "sm0.slot0.warp0")[2:], [["7", "barrier_2"]])
        self.late("w.vcd", 10)
        (self.folder / "w.gz").write_bytes(gzip.compress((self.folder / "w.vcd").read_bytes().replace(b"\n", b"\r\n")
                                                         .rstrip()))
        self.assert_says(self.cbar("waves", "w.gz", "--diff", "w.vcd").stdout, "no difference")

    def test_anything_else_is_refused_with_its_cause(self):
        self.late("w.vcd", 10, "--vcd-from", 5)
        self.late("w.fst", 10)
        vcd = (self.folder / "w.vcd").read_text()
        self.write("empty", "")
        self.write("theirs.vcd", FIRST_RELEASE.replace("cbar", "Icarus Verilog"))
        self.write("cut.vcd", vcd[:-20])
        self.write("digit.vcd", vcd[:-2])
        self.write("deep.vcd", "$scope module a $end " * 300)
        self.write("wide.vcd", f"$scope module {'a' * 500_000} $end " + "$var wire 1 ! b $end " * 1000)
        self.write("head.vcd", vcd[:500])
        self.write("edited.vcd", vcd.replace("\n#100\n", "\n#100\nwhat\n"))
        (self.folder / "cut.fst").write_bytes((self.folder / "w.fst").read_bytes()[:-20])
        for words, cause in (
                (["absent"], "No such file"), (["."], "folder"), (["empty"], "empty"), (["k.ptx"], "neither VCD nor"),
                (["w.gtkw"], "save file"), (["theirs.vcd"], "from Icarus Verilog"), (["cut.vcd"], "cut short"),
                (["head.vcd"], "cut short"), (["edited.vcd"], "damaged in line"), (["cut.fst"], "cut short"),
                (["digit.vcd"], "cut short"), (["deep.vcd"], "256 deep"), (["wide.vcd"], "more than 256 MiB"),
                (["w.vcd", "--diff", "k.ptx"], "'k.ptx'"), (["w.vcd", "--at", 4], "its first is 5"),
                (["w.vcd", "--at", 10 ** 6], "its last is"), (["w.vcd", "--engine", "tlm"], "no engine 'tlm'"),
                (["w.vcd", "--history", "sm0.slot0.named_barriers.id0"], "named_barriers has id3"),
                (["w.vcd", "--at", 9, "--history", "sm0"], "only one of"), (["w.vcd", "--from", 9], "need --history")):
            with self.subTest(words):
                self.assert_says(self.cbar("waves", *words, status=2).stderr, cause)

    def test_no_damaged_byte_crashes_it(self):
        draw = random.Random(1)
        for name in ("w.fst", "w.vcd"):
            self.late(name, 3, "--engine", "model")
            whole = (self.folder / name).read_bytes()
            for _ in range(60):
                damaged = bytearray(whole)
                damaged[draw.randrange(len(whole))] = draw.randrange(256)
                (self.folder / "damaged").write_bytes(damaged)
                run = subprocess.run([os.environ["CBAR"], "waves", "damaged"], cwd=self.folder, capture_output=True)
                self.assertIn(run.returncode, (0, 2), run.stderr)
