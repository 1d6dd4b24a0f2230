"""Debugs firmware with gdb-multiarch, on a pipe or on a loopback port of a cbar-cosim that the test has started."""
import os
import re
import shlex
import signal
import socket
import subprocess

from cosim_case import HERE, PROGRAM, CosimTest

DEMO = os.path.join(os.environ["CBAR_BUILD"], "tb/apps/cosim/demo_firmware.elf")


def gdb_command(elf, target, commands):
    return ["gdb-multiarch", "-nx", "-batch", elf, *(word for command in [f"target remote {target}", *commands]
                                                     for word in ("-ex", command))]


class Gdb(CosimTest):
    def debug(self, elf, arguments, *commands):
        target = "| " + shlex.join([PROGRAM, *map(str, arguments), "--gdb", "-"])
        return subprocess.run(gdb_command(elf, target, commands), cwd=self.folder, text=True, timeout=300,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    def debug_scenario(self, name, *commands):
        elf = self.scenario_firmware(name)
        return self.debug(elf, [elf, "--ptx", HERE / "kernels.ptx", "--engine", "tlm"], *commands)

    def serve(self, *arguments):
        """Starts a server, and returns it with its port."""
        server = self.enterContext(subprocess.Popen([PROGRAM, *arguments, "--gdb", "0"], cwd=self.folder, text=True,
                                                    stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(server.kill)
        return server, int(re.fullmatch(r"waiting for GDB: target remote 127\.0\.0\.1:(\d+)\n",
                                        server.stderr.readline())[1])

    def test_stops_in_the_interrupt_handler_of_the_demonstration_and_reads_a_barrier(self):
        out = self.debug(DEMO, [], "break cbar_on_interrupt if dispatcher & 16", "continue", "backtrace",
                         "monitor jobs", "monitor barriers 4", "monitor registers job[4]", "x/wx 0x40001070",
                         "p/x $mcause", "delete", "p cbar_read_cluster(cbar_job_cluster(4)).arrived", "continue")
        self.assertRegex(out, r"(?s)#0 +cbar_on_interrupt .* cbar_trap|<signal handler called>")
        self.assertRegex(out, r"(?s)cbar_sleep_until .*cbar_wait .*recover_from_a_deadlock .*main ")
        self.assertIn("job 4 (stuck) is running", out)
        self.assertRegex(out, r"rank 2, .*\n +barrier 3: 1 of 2 warps have arrived\n +waiting at barrier 3: warp 1\n")
        self.assertRegex(out, r"JOB\[4\] +0x\w+ +state=running stuck")
        self.assertRegex(out, r"0x40001070:\s+0x00001388\n\$1 = 0x8000000b\n\$2 = 11\n")
        self.assertRegex(out, r"(?s)All checks passed.*exited normally")

    def test_a_debugged_run_gives_the_same_result(self):
        outputs = ["--json", "report.json", "--record", "run.trace"]
        self.assertEqual(self.cosim(*outputs).returncode, 0)
        plain = self.report(), (self.folder / "run.trace").read_text()
        (self.folder / "report.json").unlink()
        out = self.debug(DEMO, outputs, "tbreak cbar_sleep_until", "continue", "stepi 60", "watch job_interrupts",
                         "continue", "monitor barriers", "monitor registers", "delete",
                         "tbreak cbar_preempt", "continue", "next", "next", "monitor barriers", "finish", "detach")
        self.assertIn("Old value = 1\nNew value = 2", out)
        self.assertIn("= CBAR_JOB_STATE_PREEMPTED", out)
        self.assertTrue(plain == (self.report(), (self.folder / "run.trace").read_text()))

    def test_writes_memory_registers_and_devices(self):
        out = self.debug_scenario("exits_with_seven", "break cbar_exit", "continue", "set $mscratch = 9", "p $mscratch",
                                  "set *(int*)0x40000014 = 8", "monitor registers intr_enable", "x 0x20000000",
                                  "set *(short*)0x90000002 = 0x1234", "x/wx 0x90000000", "set $a0 = 0", "continue")
        self.assertRegex(out, r"(?s)\$1 = 9\nINTR_ENABLE +0x00000008 +snapshot\n.*Cannot access memory at address 0x2")
        self.assertRegex(out, r"(?s)0x12340000.*exited normally")

    def test_watches_reads_of_a_register_and_writes_of_a_kernel(self):
        out = self.debug_scenario("passes_arguments", "rwatch *(int*)0x40000000", "continue", "backtrace", "delete",
                                  "watch *(int*)0x90000000", "continue")
        self.assertRegex(out, r"(?s)Value = .*cbar_init.*Old value = 0\nNew value = 1422208")

    def test_a_failure_is_a_stop_at_its_place(self):
        out = self.debug_scenario("reads_nothing", "continue", "backtrace", "continue")
        self.assertRegex(out, r"(?s)SIGSEGV.*#1 +reads_nothing .* at \S*.*scenarios\.c:\d+.*exited with code 01")

    def test_ctrl_c_stops_a_processor_that_computes_or_sleeps(self):
        for name, function in [("spins_loudly", "spins_loudly"), ("sleeps_beside_a_poller", "cbar_sleep_until")]:
            with self.subTest(name):
                elf = self.scenario_firmware(name)
                server, port = self.serve(elf, "--ptx", HERE / "kernels.ptx", "--engine", "tlm")
                command = gdb_command(elf, f"127.0.0.1:{port}", ["continue", "backtrace", "kill"])
                with subprocess.Popen(command, cwd=self.folder, text=True, stdout=subprocess.PIPE) as gdb:
                    self.assertEqual(server.stdout.readline(), "started\n")
                    gdb.send_signal(signal.SIGINT)
                    self.assertRegex(gdb.communicate(timeout=60)[0], rf"(?s)SIGINT.*#\d .*{function}")
                self.assertEqual(server.wait(timeout=60), 130)

    def test_bad_packets_get_errors_and_a_port_in_use_a_message(self):
        server, port = self.serve("--engine", "tlm")
        refused = self.cosim("--gdb", str(port))
        self.assertEqual(refused.returncode, 2)
        self.assertIn("Address already in use", refused.stderr)
        with socket.create_connection(("127.0.0.1", port), timeout=60) as link, link.makefile("rb") as replies:
            link.sendall(b"$g#00")
            self.assertEqual(replies.read(1), b"-")
            for packet in [b"m", b"mzz,4", b"mffffffff,ffffffff", b"M80000000,2:1", b"M80000000,1:zz", b"pffff", b"P1=",
                           b"G00", b"Z0", b"qRcmd,1", b"M40000000,4:00000000"]:
                link.sendall(b"$%s#%02x" % (packet, sum(packet) % 256))
                self.assertEqual(replies.read(8), b"+$E01#a6", packet)
        self.assertEqual(server.wait(timeout=60), 130)
