"""Asks Verilator how wide the RTL's signals are at the default sizes."""
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from mutation.syntax import RtlError


@dataclass(frozen=True)
class Signals:
    """The plain vectors that one module can name. In a generic module, each has the width of its widest instance."""
    variables: dict[str, int] = field(default_factory=dict)
    members: dict[str, int] = field(default_factory=dict)

    def width(self, reference: str) -> int:
        """Of a variable, or of a member of a struct; 0 for any other expression."""
        if re.fullmatch(r"\w+", reference):
            return self.variables.get(reference, 0)
        member = re.fullmatch(r"\w+(?:\[\w+\]|\.\w+)*\.(\w+)", reference)
        return self.members.get(member[1], 0) if member else 0


def read_signals(file_list: Path) -> dict[str, Signals]:
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run([os.environ.get("VERILATOR", "verilator"), "--xml-only", "-Wno-fatal", "--Mdir", folder,
                              "--top-module", "cbar_top", "-F", file_list], capture_output=True, text=True, check=False)
        if run.returncode != 0:
            raise RtlError(run.stderr)
        netlist = ElementTree.parse(Path(folder, "Vcbar_top.xml"))
    types = {node.attrib["id"]: node for node in netlist.iter() if node.tag.endswith("dtype") and "id" in node.attrib}

    def width(node: ElementTree.Element) -> int:
        while node.tag in ("var", "refdtype", "memberdtype"):
            node = types.get(node.get("sub_dtype_id") or node.get("dtype_id") or "", netlist.getroot())
        is_vector = node.tag == "basicdtype" and node.get("name") == "logic" and not node.get("signed")
        return int(node.get("left", 0)) + 1 if is_vector else 0

    members: dict[str, int] = {}
    for member in netlist.iter("memberdtype"):
        members[member.attrib["name"]] = min(members.get(member.attrib["name"], 1 << 30), width(member))
    modules: dict[str, Signals] = {}
    for module in netlist.iter("module"):
        variables = modules.setdefault(module.attrib["origName"], Signals({}, members)).variables
        for variable in module.iter("var"):
            if not (variable.get("param") or variable.get("localparam")):
                variables[variable.attrib["name"]] = max(variables.get(variable.attrib["name"], 0), width(variable))
    return modules
