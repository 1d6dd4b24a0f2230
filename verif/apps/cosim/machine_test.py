"""The processor and its standard devices. The values are those of the RISC-V specifications."""
from cosim_case import CosimTest


class Machine(CosimTest):
    def expect_results(self, name, results):
        """Each line of machine.c is some instructions, a colon, the trap if there was one, and the result."""
        run = self.scenario(name, "--engine", "tlm")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual([line.rpartition(": ")[2] for line in run.stdout.splitlines()], results, run.stdout)

    def test_mret_and_traps_stay_in_machine_mode(self):
        self.expect_results("stays_in_machine_mode", [
            "40001105", "1800", "1880", "1888", "cause 11, mtval 0, 1888", "in the handler 1880",
            "cause 2, mtval 10200073, 7", "cause 2, mtval 12000073, 7"])

    def test_a_csr_that_is_absent_or_read_only_makes_an_illegal_instruction(self):
        run = self.scenario("uses_csrs", "--engine", "tlm")
        results = [line.rpartition(": ")[2] for line in run.stdout.splitlines()]
        self.assertEqual(results[0], "cause 2, mtval c0001073, 7", "the 32-bit unimp")
        for line, csr in [(1, "c02"), (2, "f14"), (4, "b01"), (5, "180"), (6, "302"), (7, "3")]:
            self.assertRegex(results[line], rf"^cause 2, mtval {csr}...[7f]3, 7$")
        self.assertEqual(results[3:4] + results[8:], ["0", "0", "2", "888", "0", "6", "9", "5"], run.stdout)

    def test_an_access_that_faults_has_its_cause_and_address_and_no_effect(self):
        faults = [(7, "0"), (7, "0"), (5, "0"), (7, "0"), (6, "0"), (4, "0"), (6, "0"), (4, "1"), (6, "ffffffff")]
        self.expect_results("faults_in_atomics",
                            [f"cause {cause}, mtval {offset}, 7" for cause, offset in faults] + ["7", "0", "1"])

    def test_a_locked_pmp_entry_binds_machine_mode(self):
        self.expect_results("locks_memory",
                            ["0", "cause 7, mtval 7, 7", "cause 7, mtval 0, 7", "cause 5, mtval 2, 7", "91"])

    def test_the_console_takes_a_store_of_any_size(self):
        self.expect("prints_bytes", ["ab"], ["tlm"])

    def test_the_clint_keeps_time_and_interrupts_come_in_order_of_urgency(self):
        self.expect_results("uses_the_clint", ["0", "5", "6", "888", "8000000b 80000003 80000007", "800"])

    def test_tohost_prints_and_ends_the_run(self):
        run = self.scenario("uses_tohost", "--engine", "tlm")
        self.assertEqual((run.returncode, run.stdout), (1, "characters\na write\n"))
        self.assertIn("ended with status 9", run.stderr)
        self.assertIn("0x70700000002 in tohost is not", self.scenario("misuses_tohost", "--engine", "tlm").stderr)
