"""Writes the reference page."""
from .description import NOTICE, Block, Field, Register

INTRODUCTION = """\
The [programmer's guide](firmware.md) shows how to use the registers, and [cycle behaviour](cycles.md#the-registers)
gives their timing. Every register is one aligned 32-bit word, or two with the low one first. An array's elements follow
each other. Bits that are not listed read as zero. A reserved address, another size, a partial write and a write to a
read-only register are bus errors, and change nothing.

| Access | Read | Write |
|---|---|---|
| ro | The value | A bus error |
| rw | The value | Sets the value |
| w1c | The value | Clears the bits that are written as 1 |
| wo | Zero | Starts an action |"""


def bits(field: Field) -> str:
    return f"{field.low + field.width - 1}:{field.low}" if field.width > 1 else str(field.low)


def reset(register: Register, field: Field) -> str:
    value = (register.reset & field.mask) >> field.low
    return "setting" if field.setting else f"{value:#x}" if value else "0"


def rows(register: Register) -> list[str]:
    name = register.name + (f"[{register.count}]" if register.count > 1 else "")
    start = f"| {register.offset:#05x} | **`{name}`** | {register.access} |"
    first = register.fields[0]
    if not first.name:
        return [f"{start} {bits(first)} | {reset(register, first)} | {register.about} |"]
    lines = [f"{start} | | {register.about} |"]
    for field in register.fields:
        values = ", ".join(f"{number} `{value}`" for number, value in enumerate(field.values))
        about = f"{field.about} {values}".strip()
        lines.append(f"| | `{field.name}` | | {bits(field)} | {reset(register, field)} | {about} |")
    return lines


def page(blocks: list[Block]) -> str:
    lines = ["# Registers", "", f"<!-- {NOTICE} -->", "", INTRODUCTION]
    for block in blocks:
        lines += ["", f"## {block.name.title()} registers, at {block.base:#010x}", "", block.about, "",
                  "| Offset | Name | Access | Bits | Reset | Meaning |", "|---|---|---|---|---|---|"]
        for register in block.registers:
            lines += rows(register)
    return "\n".join(lines + [""])
