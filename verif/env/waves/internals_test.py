"""--vcd-internals adds the real RTL's own signals, on the time base of the others."""
from program_case import ProgramCase


def history(vcd: str, *path: str) -> list[tuple[int, str]]:
    """The changes of the first signal whose scopes and name include all of `path`."""
    scopes: list[str] = []
    code, cycle, changes = None, 0, []
    for words in map(str.split, vcd.splitlines()):
        if words[0] == "$scope":
            scopes.append(words[2])
        elif words[0] == "$upscope":
            scopes.pop()
        elif words[0] == "$var" and code is None and {*path} <= {*scopes, words[4]}:
            code = words[3]
        elif words[0].startswith("#"):
            cycle = int(words[0][1:])
        elif words[1:] == [code]:
            changes.append((cycle, words[0].lstrip("b0")))
    return [change for change in changes if change[1]]


class Internals(ProgramCase):
    def test_a_register_inside_the_rtl_changes_with_the_port_that_it_drives(self):
        self.cbar("run", *self.kernel("bar.sync 3;", block=96), "--vcd", "k.vcd", "--vcd-internals")
        vcd = (self.folder / "k.vcd").read_text()
        port = history(vcd, "model", "sm0", "waiting")
        self.assertEqual([value for _, value in port], ["1", "11"])
        self.assertEqual(history(vcd, "internals", "u_named_barriers", "waiting_o"), port)

    def test_an_engine_without_the_rtl_refuses(self):
        self.cbar("run", *self.kernel(""), "--vcd", "k.vcd", "--vcd-internals", "--engine", "model", status=2)
