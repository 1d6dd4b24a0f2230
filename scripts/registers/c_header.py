"""Writes the header that firmware includes."""
import re

from .description import NOTICE, Block, Field, Register


def define(name: str, value: str) -> str:
    return f"#define CBAR_{name.upper():<39} {value}"


def enumeration(name: str, field: Field) -> list[str]:
    names = ", ".join(f'"{value}"' for value in field.values)
    values = [f"  CBAR_{name}_{value},".upper() for value in field.values]
    return [f"enum cbar_{name} {{", *values, "};", define(f"{name}_names", f"{{{names}}}")]


def register_lines(block: Block, register: Register, enumerated: set[str]) -> list[str]:
    address = f"CBAR_{block.name.upper()}_BASE + {register.offset:#05x}u"
    lines = ["", f"/* {register.access}{', 64 bits' if register.halves == 2 else ''}: {register.about} */"]
    if register.count > 1:
        lines.append(define(f"{register.name}_COUNT", str(register.count)))
        lines.append(define(f"{register.name}(I)", f"({address} + {register.stride}u * (I))"))
    else:
        lines.append(define(register.name, f"({address})"))
    for field in (field for field in register.fields if field.name):
        name = register.full_name(field)
        lines.append(define(name, f"{field.mask:#010x}u"))
        if field.constant is not None:
            lines.append(define(f"{name}_value", f"{field.constant:#x}u"))
        if field.values and field.enumeration not in enumerated:
            lines += enumeration(re.sub(r"\B([A-Z])", r"_\1", field.enumeration).lower() or name, field)
            enumerated.update(filter(None, [field.enumeration]))
    return lines


def header(blocks: list[Block]) -> str:
    lines = ["/* The address of each register, and the mask of each field.", f" * {NOTICE} */",
             "/* clang-format off */", "#pragma once"]
    enumerated: set[str] = set()
    for block in blocks:
        base = f"{block.name}_base"
        lines += ["", f"#ifndef CBAR_{base.upper()}", define(base, f"{block.base:#010x}u"), "#endif"]
        for register in block.registers:
            lines += register_lines(block, register, enumerated)
    return "\n".join(lines + [""])
