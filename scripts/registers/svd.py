"""Writes all registers as CMSIS-SVD 1.3, for debuggers and header generators. It has 32-bit words only."""
from .description import Block, Field, Register
from .xml_tree import Node, document, prose

ACCESS = {"ro": "read-only", "rw": "read-write", "wo": "write-only", "w1c": "read-write"}
WORD = 0xffffffff


def field_node(field: Field) -> Node:
    values: list[Node] = [("enumeratedValue", [("name", name), ("value", number)])
                          for number, name in enumerate(field.values)]
    return ("field", [("name", field.name), ("description", prose(field.about)), ("bitOffset", field.low),
                      ("bitWidth", field.width), ("enumeratedValues", values)])


def register_node(register: Register, half: int) -> Node:
    name = register.name + (("_LO", "_HI")[half] if register.halves == 2 else "")
    array: list[Node] = [("dim", register.count), ("dimIncrement", register.stride)] if register.count > 1 else []
    # A size has no reset value that is known here. The halves of an array's elements alternate, so they are lists.
    known = WORD & ~sum(field.mask for field in register.fields if field.setting)
    index = "" if not array else "%s" if register.halves == 2 else "[%s]"
    fields = [field if field.name else Field("value", 0, field.width) for field in register.fields
              if field.name or field.width < 32]
    return ("register", [
        *array, ("name", name + index), ("description", prose(register.about)),
        ("addressOffset", hex(register.offset + 4 * half)), ("access", ACCESS[register.access]),
        ("resetValue", hex(register.reset >> 32 * half & WORD)), ("resetMask", hex(known)),
        ("modifiedWriteValues", "oneToClear" if register.access == "w1c" else ""),
        ("fields", [field_node(field) for field in fields])])


def peripheral(block: Block) -> Node:
    registers = [register_node(register, half) for register in block.registers for half in range(register.halves)]
    return ("peripheral", [
        ("name", block.name.upper()), ("description", prose(block.about)), ("baseAddress", hex(block.base)),
        ("addressBlock", [("offset", 0), ("size", hex(block.size)), ("usage", "registers")]),
        ("registers", registers)])


def device(blocks: list[Block]) -> str:
    return document("device", {"schemaVersion": "1.3"}, [
        ("name", "cbar"), ("version", "1"), ("description", "The platform of cbar-cosim"), ("addressUnitBits", 8),
        ("width", 32), ("size", 32), ("peripherals", [peripheral(block) for block in blocks])])
