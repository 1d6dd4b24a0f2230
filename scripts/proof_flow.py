"""Runs one proof: Yosys turns the RTL and its properties into an and-inverter graph, and ABC decides it."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from proof_list import FOLDER, Bug, Proof
from rtl_files import source_files
from yosys_rtl import eda_folder, parameter_name, read_design, run_yosys

SEARCH_CYCLES = 40  # How far to look for a cover, or for the effect of a planted bug.
ANY_CONSTANT = re.compile(r"\(\* anyconst \*\).* (\w+);")  # It becomes a flip-flop that keeps its power-up value.
POWER_UP = "power_up"  # Its label.
NOT_HARDWARE = ["u_properties", "u_checker", "u_power_up"]  # Names of instances.


class ProofError(Exception):
    """The proof does not hold, or cannot be run."""


def label_of(output: str) -> str:
    return output.split(".")[-2]


def cells(labels: list[str]) -> str:
    return " ".join(f"c:{label} c:*.{label}" for label in labels)


def plant(bug: Bug, text: str) -> str:
    if text.count(bug.right) != 1:
        raise ProofError(f"{bug.module}.sv must have `{bug.right}` exactly once; update the bug in proofs.toml")
    return text.replace(bug.right, bug.wrong)


def replace_instance(instance: str, replacement: str, text: str) -> str:
    """In the replacement, \\1 stands for all that follows the name of the instance's module."""
    text, found = re.subn(rf"^ +cbar_\w+( [^;]*\b{instance} \([^;]*;)", replacement, text, flags=re.M)
    if found != 1:
        raise ProofError(f"there is no instance {instance}; update proofs.toml")
    return text


def within(module: str, paths: list[str]) -> list[str]:
    """Of the paths `module/name`, the names. A module alone stands for `module/module_properties`."""
    return [name or f"{module}_properties" for parent, _, name in (path.partition("/") for path in paths)
            if parent == module]


def add_instance(instance: str, text: str) -> str:
    return text.replace("\nendmodule", f"\n  {instance} (.*);\nendmodule")


def copy_sources(proof: Proof, rtl: Path, folder: Path, bug: Bug | None) -> list[Path]:
    """Copies the sources, with the proof's properties put in, its cuts made and its bug planted."""
    for header in rtl.glob("*.svh"):
        shutil.copy(header, folder)
    copies = []
    for file in source_files(rtl) + sorted(FOLDER.glob("*.sv")):
        text = ANY_CONSTANT.sub(r"\g<0> always_ff @(posedge clk_i) \1 <= \1;", file.read_text())
        if bug and file.stem == bug.module:
            text = plant(bug, text)
        for instance in within(file.stem, proof.cut):
            text = replace_instance(instance, "", text)
        for instance in within(file.stem, proof.one_row):
            text = replace_instance(instance, r"  cbar_one_row\1", text)
        for module in within(file.stem, proof.properties):
            properties = (FOLDER / f"{module}.sv").read_text()
            own = [f".{name}({name})" for name in re.findall(r"^  parameter \w+ +(\w+)", properties, re.M)]
            parameters = ", ".join(own + ["`CBAR_CONFIG"] * ("cbar_config.svh" in properties))
            text = add_instance(f"{module} #({parameters}) u_properties", text)
        if file.stem == proof.top and re.search(r"input +logic +rst_ni", text):
            text = add_instance("cbar_power_up u_power_up", text)
        copies.append(folder / file.name)
        copies[-1].write_text(text)
    return copies


def check_parameters(proof: Proof, folder: Path) -> None:
    """Yosys passes over a parameter that the top does not have."""
    text = (folder / f"{proof.top}.sv").read_text()
    if "cbar_config.svh" in text:
        text += (folder / "cbar_config.svh").read_text()
    if unknown := set(proof.parameters) - set(re.findall(r"parameter \w+ +(\w+)", text)):
        raise ProofError(f"{proof.top} has no parameter {', '.join(sorted(unknown))}")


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
    assumed = cells([*proof.assumes, POWER_UP])
    lemmas = ["lemma_*"] if proof.induction else []
    # An output of a part that is cut out, and an undefined value, may be anything in each cycle. The step of an
    # induction starts in any state, whatever initial values the sources give.
    return f"""
        logger -nowarn .
        {read_design(files, proof.top, sizes | proof.parameters, folder, "--no-synthesis-define")}
        setundef -anyseq t:$buf
        {"setattr -unset init w:* w:*u_power_up.* %d" if proof.induction else ""}
        memory_collect; memory_map
        techmap -D INDUCTION=1 -max_iter 1 -map {FOLDER}/checks_to_wires.v t:$check
        {watch_flip_flops(proof.may_change) if proof.may_change is not None else ""}
        delete -output o:*
        select -set used {cells(proof.labels + lemmas)} {assumed}
        delete t:$assert t:$cover %u @used %d
        chformal -assert2assume {assumed}
        techmap -D INDUCTION={proof.induction or 1} -map {FOLDER}/checks_to_wires.v
        opt_clean; opt_expr -keepdc; wreduce -keepdc; opt_merge -keepdc; opt_clean
        setundef -undriven -anyseq
        rename -enumerate -pattern free% t:$anyseq; expose -evert t:$anyseq
    """


TO_GRAPH = """
    expose w:*.check-* w:*_TECHMAP_REPLACE_* %d
    bwmuxmap; bmuxmap; demuxmap; aigmap; simplemap; techmap; setundef -anyseq; aigmap
    write_aiger -zinit -map design.map design.aig
"""


@dataclass(frozen=True)
class Trace:
    check: str
    cycle: int


class Circuit:
    """A proof's netlist, in a folder of its own. Its outputs are those of checks_to_wires.v."""

    def __init__(self, proof: Proof, rtl: Path, folder: Path, seconds: int, bug: Bug | None = None) -> None:
        self.proof, self.folder, self.seconds = proof, folder, seconds
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self.elaboration = elaboration(proof, copy_sources(proof, rtl, folder, bug), folder)
        check_parameters(proof, folder)
        run_yosys(self.elaboration + TO_GRAPH, folder)
        outputs = re.findall(r"^output (\d+) 0 (\S+)$", (folder / "design.map").read_text(), re.M)
        self.outputs = {name: int(index) for index, name in outputs}
        # The solver takes them in turn, and what it has proved helps with the rest. So the lemmas go first.
        self.assertions = sorted(self.checks("fails"), key=lambda name: not label_of(name).startswith("lemma_"))
        self.covers = self.checks("shows")
        if missing := set(proof.labels) - {label_of(name) for name in self.assertions + self.covers}:
            raise ProofError("the netlist lacks " + ", ".join(sorted(missing)))

    def checks(self, kind: str) -> list[str]:
        return [name for name in self.outputs if name.endswith(f".check-{kind}")]

    def pose(self, goals: list[str], constraints: list[str]) -> None:
        """Writes the graph with some of its outputs as goals and others as constraints. AIGER has those as text."""
        header, rest = (self.folder / "design.aig").read_bytes().split(b"\n", 1)
        _, last, inputs, flip_flops, outputs, gates, *_ = header.decode().split()
        *lines, binary = rest.split(b"\n", int(flip_flops) + int(outputs))
        header = f"aig {last} {inputs} {flip_flops} 0 {gates} {len(goals)} {len(constraints)}".encode()
        chosen = [lines[int(flip_flops) + self.outputs[name]] for name in goals + constraints]
        (self.folder / "problem.aig").write_bytes(b"\n".join([header, *lines[:int(flip_flops)], *chosen, binary]))

    def decide(self, goals: list[str], constraints: list[str], engine: str, success: str) -> Trace | None:
        """Looks for a trace that meets a goal. ABC exits with 0 whatever it finds, so this goes by its text."""
        self.pose(goals, constraints)
        script = f"read_aiger problem.aig; fold; strash; scleanup; {engine}; write_cex -a trace.aiw"
        try:
            log = subprocess.run([eda_folder() / "yosys-abc", "-c", script], cwd=self.folder, capture_output=True,
                                 text=True, check=False, timeout=self.seconds).stdout
        except subprocess.TimeoutExpired:
            raise ProofError(f"undecided within {self.seconds} seconds") from None
        (self.folder / "abc.log").write_text(log)
        if found := re.search(r"Output (\d+) of miter \S+ was asserted in frame (\d+)", log):
            return Trace(goals[int(found[1])].rsplit(".", 1)[0], int(found[2]))
        if success not in log:
            raise ProofError(f"ABC found neither a trace nor a proof; see {self.folder}/abc.log")
        return None

    def search(self, goals: list[str], cycles: int, first: int = 0) -> Trace | None:
        engine = "bmc3 -g" if self.proof.induction else "dc2; bmc3"  # Glucose does better on the large graphs.
        return self.decide(goals, self.checks("holds"), f"{engine} -S {first} -F {cycles}", f"in {cycles} frames")

    def search_step(self, goals: list[str]) -> Trace | None:
        """From any state, after some cycles in which all assertions hold."""
        given = [name for name in self.checks("holds") if label_of(name) != POWER_UP] + self.checks("supposed")
        cycles = self.proof.induction
        return self.decide(goals, given, f"bmc3 -g -F {cycles + 1}", f"in {cycles + 1} frames")

    def find(self, goals: list[str], is_deep: bool) -> Trace | None:
        return self.search_step(goals) if is_deep else self.search(goals, SEARCH_CYCLES, self.proof.depth)

    def prove(self) -> None:
        if self.proof.induction:
            trace = self.search(self.assertions, self.proof.induction)
        else:
            trace = self.decide(self.assertions, self.checks("holds"), "dc2; pdr", "Property proved")
        if trace:
            raise ProofError(f"{trace.check} fails after {trace.cycle} cycles; see {self.waves()}")
        if self.proof.induction and (trace := self.search_step(self.assertions)):
            raise ProofError(f"{trace.check} fails in the step of the induction; see {self.waves()}")

    def refute(self, bug: Bug) -> None:
        goals = [name for name in self.assertions if label_of(name) == bug.breaks]
        if not goals or not self.find(goals, bug.is_deep):
            raise ProofError(f"{bug.breaks} does not notice `{bug.wrong}` in {bug.module}")

    def reach(self, cover: str) -> None:
        if not self.find([cover], label_of(cover) in self.proof.deep_covers):
            raise ProofError(f"no trace reaches {label_of(cover)}, so the proof may be vacuous")

    def waves(self, name: str = "counterexample") -> Path:
        """Simulates the last trace that ABC found."""
        trace = self.folder / "trace.aiw"
        flip_flops = int((self.folder / "design.aig").read_bytes().split(maxsplit=4)[3])
        # ABC has dropped some flip-flops. All start at zero: inputs stand for those that start as anything.
        inputs = trace.read_text().replace("# DONE", "").split()[1:]
        trace.write_text("\n".join(["1", "b0", "0" * flip_flops, *inputs, ".", ""]))
        run_yosys(f"{self.elaboration} sim -r trace.aiw -map design.map -clock clk_i -vcd {name}.vcd", self.folder)
        return self.folder / f"{name}.vcd"
