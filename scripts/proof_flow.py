"""Runs one proof: Yosys turns the RTL and its properties into an and-inverter graph, and ABC decides it."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from proof_list import FOLDER, Bug, Proof
from yosys_rtl import eda_folder, parameter_name, read_design, run_yosys, source_files

SEARCH_CYCLES = 40  # How far to look for a cover, or for the effect of a planted bug.
ANY_CONSTANT = re.compile(r"\(\* anyconst \*\).* (\w+);")  # It becomes a flip-flop that keeps its power-up value.
NOT_HARDWARE = ["u_properties", "u_checker", "u_power_up"]  # Names of instances.


class ProofError(Exception):
    """The proof does not hold, or cannot be run."""


def label_of(name: str) -> str:
    return name.rsplit(".", 1)[-1]


def cells(labels: list[str]) -> str:
    return " ".join(f"c:{label} c:*.{label}" for label in labels)


def plant(bug: Bug, text: str) -> str:
    if text.count(bug.right) != 1:
        raise ProofError(f"{bug.module}.sv must have `{bug.right}` exactly once; update the bug in proofs.toml")
    return text.replace(bug.right, bug.wrong)


def cut(instance: str, text: str) -> str:
    text, found = re.subn(rf"^ +cbar_\w+ [^;]*\b{instance} \([^;]*;", "", text, flags=re.M)
    if found != 1:
        raise ProofError(f"there is no instance {instance} to cut; update proofs.toml")
    return text


def copy_sources(proof: Proof, rtl: Path, folder: Path, bug: Bug | None) -> list[Path]:
    """Copies the sources, with the proof's properties put in, its cuts made and its bug planted."""
    for header in rtl.glob("*.svh"):
        shutil.copy(header, folder)
    copies = []
    for file in source_files(rtl) + sorted(FOLDER.glob("*.sv")):
        text = ANY_CONSTANT.sub(r"\g<0> always_ff @(posedge clk_i) \1 <= \1;", file.read_text())
        if bug and file.stem == bug.module:
            text = plant(bug, text)
        for module, instance in (part.split("/") for part in proof.cut):
            text = cut(instance, text) if module == file.stem else text
        if file.stem in proof.properties:
            properties = (FOLDER / f"{file.stem}_properties.sv").read_text()
            own = [f".{name}({name})" for name in re.findall(r"^  parameter \w+ +(\w+)", properties, re.M)]
            parameters = ", ".join(own + ["`CBAR_CONFIG"] * ("cbar_config.svh" in properties))
            text = text.replace("\nendmodule",
                                f"\n  {file.stem}_properties #({parameters}) u_properties (.*);\nendmodule")
        if file.stem == proof.top and re.search(r"input +logic +rst_ni", text):
            text = text.replace("\nendmodule", "\n  cbar_power_up u_power_up (.*);\nendmodule")
        copies.append(folder / file.name)
        copies[-1].write_text(text)
    return copies


def watch_flip_flops(may_change: list[str]) -> str:
    """Puts the assertion `flip_flops_hold` on every flip-flop of the hardware, but for those named."""
    exempt = " ".join(f"c:*{name}*" for name in NOT_HARDWARE + may_change)
    return f"""
        setattr -set exempt 1 {exempt}
        opt_clean
        rename -wire t:$dff
        techmap -max_iter 1 -map {FOLDER}/flip_flops_hold.v t:$dff a:exempt %d
    """


def elaboration(proof: Proof, files: list[Path], folder: Path) -> str:
    sizes = {parameter_name(name): value for name, value in proof.sizes.items()}
    # An output of a part that is cut out, and an undefined value, may be anything in each cycle.
    return f"""
        {read_design(files, proof.top, sizes | proof.parameters, folder, "--no-synthesis-define")}
        setundef -anyseq t:$buf
        memory_collect; memory_map
        techmap -max_iter 1 -map {FOLDER}/checks_to_wires.v t:$check
        {watch_flip_flops(proof.may_change) if proof.may_change is not None else ""}
        delete -output o:*
        select -set used {cells(proof.proves + proof.assumes + proof.covers)}
        delete t:$assert t:$cover %u @used %d
        {f"chformal -assert2assume {cells(proof.assumes)}" if proof.assumes else ""}
        techmap -map {FOLDER}/checks_to_wires.v
        opt_expr -keepdc; opt_clean; wreduce -keepdc
        setundef -undriven -anyseq
        rename -enumerate -pattern free% t:$anyseq; expose -evert t:$anyseq
        write_rtlil design.il
        bwmuxmap; bmuxmap; demuxmap; aigmap; simplemap; techmap; setundef -anyseq; aigmap
    """


def graph(kind: str) -> str:
    return f"""
        expose w:*.{kind} w:*_TECHMAP_REPLACE_* %d
        write_aiger -zinit -map {kind}.map {kind}.aig
        delete -output o:*
    """


@dataclass(frozen=True)
class Failure:
    check: str
    cycle: int


class Circuit:
    """A proof's netlist, in a folder of its own. `fails.aig` has an output for each assertion, and `shows.aig` one for
    each cover."""

    def __init__(self, proof: Proof, rtl: Path, folder: Path, seconds: int, bug: Bug | None = None) -> None:
        self.proof, self.folder, self.seconds = proof, folder, seconds
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        files = copy_sources(proof, rtl, folder, bug)
        run_yosys(elaboration(proof, files, folder) + graph("fails") + graph("shows"), folder)
        outputs = {label_of(name) for name in self.outputs("fails") + self.outputs("shows")}
        if missing := set(proof.proves + proof.covers) - outputs:
            raise ProofError("the netlist lacks " + ", ".join(sorted(missing)))

    def outputs(self, kind: str) -> list[str]:
        lines = re.findall(rf"^output (\d+) 0 (\S+)\.{kind}$", (self.folder / f"{kind}.map").read_text(), re.M)
        return [name for _, name in sorted(lines, key=lambda line: int(line[0])) if "_TECHMAP_REPLACE_" not in name]

    def abc(self, kind: str, commands: str) -> str:
        """ABC exits with 0 whatever it finds, so callers go by its text."""
        script = f"read_aiger {kind}.aig; fold; strash; {commands}"
        log = subprocess.run([eda_folder() / "yosys-abc", "-c", script], cwd=self.folder, capture_output=True,
                             text=True, check=False).stdout
        (self.folder / f"{kind}.log").write_text(log)
        return log

    def first_failure(self, log: str) -> Failure | None:
        found = re.search(r"Output (\d+) of miter \S+ was asserted in frame (\d+)", log)
        return Failure(self.outputs("fails")[int(found[1])], int(found[2])) if found else None

    def search(self, cycles: int) -> str:
        return f"scleanup; dc2; bmc3 -F {cycles} -T {self.seconds}"

    def prove(self) -> None:
        cycles = self.proof.cycles
        engine = self.search(cycles) if cycles else f"scleanup; dc2; pdr -T {self.seconds}"
        log = self.abc("fails", engine + "; write_cex -a trace.aiw")
        if failure := self.first_failure(log):
            raise ProofError(f"{failure.check} fails after {failure.cycle} cycles; see {self.waves('fails')}")
        if (f"No output asserted in {cycles} frames" if cycles else "Property proved") not in log:
            raise ProofError(f"undecided within {self.seconds} seconds; see {self.folder}/fails.log")

    def refute(self, label: str) -> int:
        """The number of cycles after which an assertion fails."""
        wanted = [index for index, name in enumerate(self.outputs("fails")) if label_of(name) == label]
        others = "".join(f"zeropo -N {index}; " for index in range(len(self.outputs("fails"))) if index not in wanted)
        if failure := self.first_failure(self.abc("fails", others + self.search(SEARCH_CYCLES))):
            return failure.cycle
        raise ProofError(f"{label} does not notice the planted bug; see {self.folder}/fails.log")

    def reach(self, index: int) -> None:
        """Finds a trace for one cover."""
        others = "".join(f"zeropo -N {other}; " for other in range(len(self.outputs("shows"))) if other != index)
        log = self.abc("shows", f"{others}{self.search(SEARCH_CYCLES)}; write_cex -a trace.aiw")
        if "was asserted in frame" not in log:
            raise ProofError(f"no trace reaches {self.outputs('shows')[index]}, so the proof may be vacuous")

    def waves(self, kind: str, name: str = "counterexample") -> Path:
        """Simulates the last trace that ABC found."""
        trace = self.folder / "trace.aiw"
        flip_flops = int((self.folder / f"{kind}.aig").read_bytes().split(maxsplit=4)[3])
        # ABC has dropped some flip-flops. All start at zero: inputs stand for those that start as anything.
        inputs = trace.read_text().replace("# DONE", "").split()[1:]
        trace.write_text("\n".join(["1", "b0", "0" * flip_flops, *inputs, ".", ""]))
        run_yosys(f"read_rtlil design.il; sim -r trace.aiw -map {kind}.map -clock clk_i -vcd {name}.vcd", self.folder)
        return self.folder / f"{name}.vcd"
