"""Finds the expressions that a SystemVerilog file evaluates at run time.

It reads the subset that the RTL uses. Selects, loop bounds, sizes and generate conditions are opaque,
because they must stay constant.
"""
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

# Assertions are checks, and a fault in a check is no fault of the design.
IGNORED = r"\s+|//[^\n]*|/\*.*?\*/|\(\*.*?\*\)|`if(?:ndef SYNTHESIS|def VERILATOR)\b.*?`endif|`CBAR_\w+|`[^\n]*"
TOKEN = re.compile(rf"{IGNORED}|(\d*'s?[bdh]\w+|'[01]|[\w$]+(?:::\w+)?|[<>=!|&^+-]=|&&|\|\||<<|>>|[+-]:|.)", re.DOTALL)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {operator: level for level, operators in enumerate(LEVELS) for operator in operators.split()}
PREFIXES = {"!", "~", "-", "|", "&", "^"}
ASSIGNMENTS = {"=", "<=", "|=", "&=", "^=", "+=", "-="}
DECLARATIONS = {"function", "typedef", "localparam", "parameter"}
PATTERN = "'{"
HEADERS = {"for", "case", "@", "#"}


class RtlError(Exception):
    """The text is outside the subset."""


class Token(NamedTuple):
    text: str
    start: int
    end: int


class Change(NamedTuple):
    kind: str
    start: int
    end: int
    replacement: str  # Empty if a statement is dropped.
    label: str = ""  # Stands for a replacement that is too long for a name.


@dataclass(frozen=True)
class Expression:
    """A span of the source. A prefix operator has one operand, an infix two, and `?` three."""
    start: int
    end: int
    operator: str = ""
    operands: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Site:
    """A whole expression, and what it decides: `target` is the signal or port, or for a condition the next one.

    An override is an assignment without which its target still has a value: that of a flip-flop, or an earlier one.
    """
    role: Literal["condition", "input", "wire", "statement", "override"]
    target: str
    value: Expression
    start: int
    end: int
    otherwise: Expression | None = None  # The condition of the `else if` that follows this one.
    in_function: bool = False
    resets: bool = False


class Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [Token(match[1], *match.span()) for match in TOKEN.finditer(text) if match[1]]
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead].text if self.at + ahead < len(self.tokens) else ""

    def take(self, wanted: str = "") -> Token:
        if not self.peek():
            raise RtlError("the file ends too soon")
        token = self.tokens[self.at]
        if wanted and token.text != wanted:
            line = self.text.count("\n", 0, token.start) + 1
            raise RtlError(f"line {line}: expected '{wanted}', not '{token.text}'")
        self.at += 1
        return token

    def end(self) -> int:
        return self.tokens[self.at - 1].end

    def skip(self) -> None:
        """Passes one token, or a whole bracket."""
        closer = CLOSERS.get(self.take().text)
        if closer:
            self.skip_past(closer)

    def skip_past(self, last: str) -> None:
        while self.peek() != last:
            self.skip()
        self.take()

    def skip_selects(self) -> None:
        while self.peek() in ("[", "."):
            if self.peek() == ".":
                self.take()
            self.skip()

    def expression(self) -> Expression:
        condition = self.infix(0)
        if self.peek() != "?":
            return condition
        self.take()
        chosen = self.expression()
        self.take(":")
        other = self.expression()
        return Expression(condition.start, other.end, "?", (condition, chosen, other))

    def infix(self, level: int) -> Expression:
        left = self.primary()
        if self.peek() == "inside":
            self.take()
            self.skip()
            left = Expression(left.start, self.end())
        while PRECEDENCE.get(self.peek(), -1) >= level:
            operator = self.take().text
            right = self.infix(PRECEDENCE[operator] + 1)
            left = Expression(left.start, right.end, operator, (left, right))
        return left

    def listed(self, closer: str) -> tuple[Expression, ...]:
        items = [self.expression()]
        if self.peek() == "{":  # That was the count of a replication.
            items = [self.primary()]
        while self.peek() == ",":
            self.take()
            items.append(self.expression())
        self.take(closer)
        return tuple(items)

    def primary(self) -> Expression:
        first = self.take()
        if first.text in PREFIXES:
            operand = self.primary()
            return Expression(first.start, operand.end, first.text, (operand,))
        operands: tuple[Expression, ...] = ()
        if first.text == "'" or (self.peek(), self.peek(1)) == ("'", "{"):
            return self.pattern(first)
        if first.text in CLOSERS:
            operands = self.listed(CLOSERS[first.text])
            if self.peek() == "'":  # That was the size of a cast.
                self.take()
                self.take("(")
                operands = self.listed(")")
        elif self.peek() in ("'", "("):  # A cast or a call.
            if self.take().text == "'":
                self.take("(")
            operands = self.listed(")")
        else:
            self.skip_selects()
        return Expression(first.start, self.end(), "", operands)

    def pattern(self, first: Token) -> Expression:
        """Reads a struct that is filled by name."""
        if first.text != "'":
            self.take("'")
        fields = []
        while self.take().text != "}":
            self.take()
            self.take(":")
            fields.append(self.expression())
        return Expression(first.start, self.end(), PATTERN, tuple(fields))

    def bracketed(self) -> Expression:
        self.take("(")
        value = self.expression()
        self.take(")")
        return value

    def skip_statement(self) -> None:
        if self.peek() == "begin":
            depth = 0
            while depth := depth + {"begin": 1, "end": -1}.get(self.take().text, 0):
                pass
        elif self.peek() == "case":
            self.skip_past("endcase")
        else:
            self.skip_past(";")

    def read_ahead(self) -> tuple[int, Expression | None]:
        """After the condition of an `if`: where its statement ends, and the condition of an `else if` there."""
        start = self.at
        self.skip_statement()
        end, otherwise = self.end(), None
        if (self.peek(), self.peek(1)) == ("else", "if"):
            self.at += 2
            otherwise = self.bracketed()
        self.at = start
        return end, otherwise

    def sites(self) -> Iterator[Site]:
        conditions: list[tuple[Expression, Expression | None]] = []
        reset_end = 0
        assigned: set[str] = set()
        function = ""
        while word := self.peek():
            if word in DECLARATIONS:
                if word == "function":
                    function = re.findall(r"(\w+)\(", self.text[self.tokens[self.at].start:])[0]
                self.skip_past(";")
            elif word == "module":
                if self.peek(2) == "import":
                    self.skip_past(";")
                self.skip_past(";")
            elif word == "return":
                self.take()
                value = self.expression()
                yield Site("wire", function, value, value.start, value.end, in_function=True)
            elif word in HEADERS:
                self.take()
                self.skip()
            elif word == "if":
                self.take()
                condition = self.bracketed()
                if (self.peek(), self.peek(1)) != ("begin", ":"):  # Only generate blocks have labels.
                    end, otherwise = self.read_ahead()
                    conditions.append((condition, otherwise))
                    if self.text[condition.start:condition.end] == "!rst_ni":
                        reset_end = end
            elif word == "." and self.peek(1).endswith("_i") and self.peek(2) == "(":
                self.take()
                port = self.take().text
                value = self.bracketed()
                yield Site("input", f".{port}", value, value.start, value.end)
            elif word in ("always_comb", "endfunction"):
                function = "" if self.take().text == "endfunction" else function
                assigned.clear()
            elif site := self.assignment(assigned):
                for each, otherwise in conditions:
                    yield Site("condition", f"if {site.target}", each, each.start, each.end, otherwise, bool(function))
                conditions.clear()
                yield replace(site, in_function=bool(function), resets=site.end <= reset_end)

    def assignment(self, assigned: set[str]) -> Site | None:
        """Reads an assignment, or passes something else. `assigned` has the variables that the block has set so far."""
        continuous = self.peek() == "assign"
        if continuous:
            self.take()
        first = self.tokens[self.at]
        if first.text == "(":  # The ports of an instance.
            self.take()
            return None
        self.skip()
        if first.text.isidentifier():
            self.skip_selects()
        if self.peek() not in ASSIGNMENTS:
            return None
        target = self.text[first.start:self.end()]
        blocking = self.take().text != "<="
        value = self.expression()
        end = self.take(";").end
        overrides = not blocking or first.text in assigned
        assigned.update(re.findall(r"\w+", target))
        return Site("wire" if continuous else "override" if overrides else "statement", target, value, first.start, end)


def find_sites(text: str) -> list[Site]:
    """Signals named `unused...` only quieten the linter, and a clock has no value to get wrong."""
    return [site for site in Reader(text).sites() if not site.target.startswith(("unused", ".clk"))]
