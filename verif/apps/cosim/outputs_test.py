"""Settings, timelines, traces and the exported registers."""
import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from cosim_case import ENGINES, HERE, CosimTest

BUILD = Path(os.environ["CBAR_BUILD"])


class Outputs(CosimTest):
    def test_a_recorded_run_replays_on_every_engine_that_keeps_cycles(self):
        for name in ("the demonstration", "handles_faults"):
            options = ["--record", "run.trace"]
            run = self.cosim(*options) if " " in name else self.scenario(name, *options)
            self.assertEqual(run.returncode, 0, run.stderr)
            self.assertRegex((self.folder / "run.trace").read_text(), r"(?s)read address.*launch")
            for engine in ENGINES[1:]:
                with self.subTest(name, engine=engine):
                    replay = subprocess.run([BUILD / "bin/cbar", "replay", "run.trace", "--engine", engine],
                                            cwd=self.folder, capture_output=True, text=True)
                    self.assertEqual(replay.returncode, 0, replay.stderr)

    def test_a_report_on_the_standard_output_has_it_to_itself(self):
        run = self.cosim("--engine", "tlm", "--json", "-")
        self.assertEqual(json.loads(run.stdout)["status"], "success")
        self.assertIn("All checks passed", run.stderr)
        for option in ("--timeline", "--record", "--vcd"):
            self.assertIn(f"{option} does not take '-'", self.cosim(option, "-").stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_timeline_has_the_waits_of_the_kernels(self):
        self.assertEqual(self.cosim("--engine", "tlm", "--timeline", "run.json").returncode, 0)
        events = json.loads((self.folder / "run.json").read_text())["traceEvents"]
        self.assertTrue(any(event["name"] == "sync" and "kernels.ptx" in json.dumps(event) for event in events))

    def test_settings_change_the_timing_within_the_sizes_of_the_rtl(self):
        def cycles(*options):
            run = self.scenario("passes_arguments", "--engine", "model", *options)
            self.assertEqual(run.returncode, 0, run.stderr)
            return self.report()["cycles"], run.stderr

        (self.folder / "slow.toml").write_text("[latency]\nalu = 2000\n")
        self.assertGreater(cycles("--config", "slow.toml")[0], cycles()[0] + 5000)
        self.assertRegex(cycles("--config", "h100")[1], r"note: the RTL has \d+ SMs")
        self.assertEqual(self.cosim("--config", "slow.toml", "--record", "slow.toml").returncode, 2)
        self.assertEqual(self.cosim("--config", "nonsense").returncode, 2)

    def test_the_exports_agree_with_the_c_header(self):
        header = (HERE / "../../../tb/apps/cosim/firmware/kit/cbar_registers.h").read_text()
        offsets = {name: int(offset, 16) for name, offset in re.findall(r"CBAR_(\w+)\S* +\(CBAR_\w+ \+ (\w+)u", header)}
        masks = {name: int(mask, 16) for name, mask in re.findall(r"CBAR_(\w+) +(0x\w{8})u", header)}
        for file, least in [("cbar.svd", len(offsets)), ("cbar_registers.xml", 40)]:
            registers = ElementTree.parse(BUILD / "registers" / file).findall(".//{*}register")
            self.assertGreaterEqual(len(registers), least)
            for register in registers:
                name, half = re.fullmatch(r"(\w+?)(_LO|_HI)?(?:\[?%s\]?)?", register.findtext("{*}name")).groups()
                offset = int(register.findtext("{*}addressOffset").replace("'h", ""), 16)
                self.assertEqual(offset, offsets[name] + (4 if half == "_HI" else 0), name)
                for field in register.iterfind(".//{*}field"):
                    mask = 2 ** int(field.findtext("{*}bitWidth")) - 1 << int(field.findtext("{*}bitOffset"))
                    if field.findtext("{*}name") != "value":
                        self.assertEqual(mask, masks[f"{name}_{field.findtext('{*}name').upper()}"], name)
