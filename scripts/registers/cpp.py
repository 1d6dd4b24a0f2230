"""Writes the C++ register map, and the test of every hardware register."""
from .description import ACCESSES, NOTICE, Block, Register, camel_case


def kind(register: Register) -> str:
    return camel_case(ACCESSES[register.access].replace("-", "_"))


def register_constants(register: Register) -> list[str]:
    lines = [f"RegisterField k{camel_case(register.name)}{{{register.offset:#05x}, 0, {register.mask.bit_length()}}};"]
    infos = []
    for field in (field for field in register.fields if field.name):
        name = camel_case(register.full_name(field))
        lines.append(f"RegisterField k{name}{{{register.offset:#05x}, {field.low}, {field.width}}};")
        if field.values:
            names = ", ".join(f'"{value}"' for value in field.values)
            lines.append(f"std::array k{name}Names = {{{names}}};")
        infos.append(f'{{"{field.name}", {field.low}, {field.width}, {f"k{name}Names" if field.values else "{}"}}}')
    if infos:
        lines.append(f"FieldInfo k{camel_case(register.name)}Fields[] = {{{', '.join(infos)}}};")
    return [f"  static constexpr {line}" for line in lines]


def register_info(register: Register) -> str:
    fields = f"k{camel_case(register.name)}Fields" if register.fields[0].name else "{}"
    return (f'      RegisterInfo{{"{register.name}", {register.offset:#05x}, {register.count}, '
            f"RegisterAccess::k{kind(register)}, {register.mask:#x}, {register.reset:#x}, {fields}}},")


def block_map(block: Block) -> list[str]:
    lines = [f"struct {camel_case(block.name)}Map {{",
             f"  static constexpr std::uint32_t kBase = {block.base:#010x};",
             f"  static constexpr std::uint32_t kBytes = {block.size:#x};", ""]
    for register, field in block.fields():
        if field.values and not field.enumeration:
            values = ", ".join(f"k{camel_case(value)}" for value in field.values)
            lines.append(f"  enum class {camel_case(register.full_name(field))} : std::uint8_t {{ {values} }};")
    for register in block.registers:
        lines += register_constants(register)
    return lines + ["", "  static constexpr std::array kRegisters = {", *map(register_info, block.registers), "  };",
                    "};", ""]


def header(blocks: list[Block]) -> str:
    lines = ["// The offsets, fields and access rules of all registers.", f"// {NOTICE}", "// clang-format off",
             "#pragma once", "", "#include <array>", "#include <cstdint>", "",
             '#include "sc_models/registers/register_info.h"', "", "namespace cbar {", ""]
    for block in blocks:
        lines += block_map(block)
    return "\n".join(lines + ["}  // namespace cbar", ""])


def register_test(register: Register) -> list[str]:
    settings = [f"sizes().{field.name if field.setting is True else field.setting} << {field.low}"
                for field in register.fields if field.setting]
    words = [(offset, 32 * half) for offset, _, half in register.words()]
    lines = [f"TEST_P(RegisterTest, {camel_case(register.name)}HasItsResetValueAndIs{kind(register)}) {{"]
    for offset, shift in words:
        reset = " | ".join(settings) or f"{register.reset >> shift & 0xffffffff:#x}"
        lines.append(f"  expect_value({offset:#05x}, {reset});")
    rule = ACCESSES[register.access].replace("-", "_")
    for offset, shift in [] if register.access == "wo" and register.notify else words:  # A write would set work going.
        bits = "" if register.access in ("ro", "wo") else f", {register.mask >> shift & 0xffffffff:#x}"
        lines.append(f"  expect_{rule}({offset:#05x}{bits});")
    return lines + ["}", ""]


def tests(block: Block) -> str:
    lines = ["// The reset value and the access rule of every register.", f"// {NOTICE}", "// clang-format off",
             '#include "verif/hardware/registers/register_test.h"', "", "namespace cbar {", "namespace {", ""]
    for register in block.registers:
        lines += register_test(register)
    return "\n".join(lines + ["}  // namespace", "}  // namespace cbar", ""])
