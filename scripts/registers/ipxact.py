"""Writes the hardware's registers as an IP-XACT component of IEEE 1685-2014, for integration and UVM tools."""
from .description import Block, Field, Register
from .svd import ACCESS
from .xml_tree import Node, document, prose

NAMESPACE = "http://www.accellera.org/XMLSchema/IPXACT/1685-2014"


def number(value: int) -> str:
    return f"'h{value:x}"


def field_node(register: Register, field: Field) -> Node:
    value = (register.reset & field.mask) >> field.low
    resets: list[Node] = [] if field.setting else [("reset", [("value", number(value))])]
    values: list[Node] = [("enumeratedValue", [("name", name), ("value", position)])
                          for position, name in enumerate(field.values)]
    volatile = register.access in ("ro", "w1c") and field.constant is None and not field.setting
    return ("field", [
        ("name", field.name or "value"), ("description", prose(field.about)), ("bitOffset", field.low),
        ("resets", resets), ("bitWidth", field.width), ("volatile", str(volatile).lower()),
        ("access", ACCESS[register.access]), ("enumeratedValues", values),
        ("modifiedWriteValue", "oneToClear" if register.access == "w1c" else "")])


def register_node(register: Register) -> Node:
    return ("register", [
        ("name", register.name), ("description", prose(register.about)),
        ("dim", register.count if register.count > 1 else ""), ("addressOffset", number(register.offset)),
        ("size", 8 * register.stride), *(field_node(register, field) for field in register.fields)])


def component(block: Block) -> str:
    addresses: list[Node] = [
        ("name", block.name), ("description", prose(block.about)), ("baseAddress", 0), ("range", number(block.size)),
        ("width", 32), ("usage", "register"), *map(register_node, block.registers)]
    return document("component", {"xmlns:ipxact": NAMESPACE}, [
        ("vendor", "cbar"), ("library", "cbar"), ("name", "cbar_registers"), ("version", "1"),
        ("memoryMaps", [("memoryMap", [("name", "apb"), ("addressBlock", addresses), ("addressUnitBits", 8)])]),
    ], "ipxact:")
