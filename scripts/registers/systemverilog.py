"""Writes the APB register block, and the package with the two structs that join it to the hardware."""
from .description import NOTICE, Block, DescriptionError, Field, Register

MODULE = """\
// Decodes the APB port, with one wait state, and holds the registers that software can change.
// {notice}
module cbar_registers_apb import cbar_registers_pkg::*; (
  input  logic        clk_i,        // Everything acts on its rising edge.
  input  logic        rst_ni,       // Synchronous, active low.

  input  logic        psel_i,       // PSEL.
  input  logic        penable_i,    // PENABLE.
  input  logic        pwrite_i,     // PWRITE.
  input  logic [3:0]  pstrb_i,      // PSTRB. A write must have all four.
  input  logic [11:0] paddr_i,      // PADDR.
  input  logic [31:0] pwdata_i,     // PWDATA.
  input  logic        permitted_i,  // PPROT allows the transfer.
  output logic        pready_o,     // PREADY, after one wait state.
  output logic        pslverr_o,    // PSLVERR.
  output logic [31:0] prdata_o,     // PRDATA.

  input  status_t     status_i,     // What the hardware shows.
  output control_t    control_o     // What software has written.
);
  logic taken, readable, writable, allowed, write, high_word;
  logic [31:0] value  /*verilator public_flat_rd*/;  // Of the addressed register, for a debugger too.
{declarations}

  assign taken = psel_i && penable_i && !pready_o;
  assign allowed = permitted_i && (pwrite_i ? writable && pstrb_i == 4'hf : readable);
  assign write = taken && pwrite_i && allowed;
  assign high_word = paddr_i[2];
  assign writable = {writable};

{selects}

{controls}

  always_comb begin
    readable = 1'b1;
    case (paddr_i)
{reads}
      default: begin
        value = 32'b0;
        readable = 1'b0;
      end
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      pready_o <= 1'b0;
      pslverr_o <= 1'b0;
      prdata_o <= 32'b0;
{resets}
    end else begin
      pready_o <= taken;
      pslverr_o <= taken && !allowed;
      prdata_o <= taken && permitted_i && !pwrite_i ? value : 32'b0;
{updates}
    end
  end

  // Not every bit of a word belongs to a field.
  logic unused_data;
  assign unused_data = ^pwdata_i;
endmodule
"""


def declare(width: int, name: str) -> str:
    return f"logic [{width - 1}:0] {name};" if width > 1 else f"logic {name};"


def select(low: int, width: int) -> str:
    return f"[{low + width - 1}:{low}]" if width > 1 else f"[{low}]"


def package(block: Block) -> str:
    status = [declare(field.width * register.count, register.full_name(field))
              for register, field in block.fields("ro") if field.constant is None]
    status += [declare(field.width, f"set_{register.full_name(field)}") for register, field in block.fields("w1c")]
    control = [declare(field.width, register.full_name(field)) for register, field in block.fields("rw", "w1c", "wo")]
    control += [declare(1, f"{register.name.lower()}_written") for register in block.registers if register.notify]
    return "\n".join([
        "// What the register block and the hardware behind it exchange.", f"// {NOTICE}",
        "package cbar_registers_pkg;",
        "  // The read-only fields, with element 0 of an array lowest, and what sets each write-one-to-clear field.",
        "  typedef struct packed {", *(f"    {line}" for line in status), "  } status_t;", "",
        "  // What software has written. A write-only field is zero except in the cycle of a write.",
        "  typedef struct packed {", *(f"    {line}" for line in control), "  } control_t;", "endpackage", ""])


def source(register: Register, field: Field, element: int, half: int) -> str:
    """What a field gives to one word of a read."""
    name = register.full_name(field)
    if field.constant is not None:
        return f"{field.width}'h{field.constant:x}"
    if register.access != "ro":
        return f"{name}_q{select(32 * half, 32) if register.halves == 2 else ''}"
    if register.count == 1 and register.halves == 1:
        return f"status_i.{name}"
    return f"status_i.{name}{select(element * field.width + 32 * half, min(field.width, 32))}"


def read_value(register: Register, element: int, half: int) -> str:
    parts = []
    top = 32
    for field in sorted(register.fields if register.access != "wo" else [], key=lambda field: -field.low):
        gap = top - field.low - min(field.width, 32)
        parts += [f"{gap}'b0"] * (gap > 0) + [source(register, field, element, half)]
        top = field.low
    parts += [f"{top}'b0"] * (top > 0)
    return parts[0] if len(parts) == 1 else f"{{{', '.join(parts)}}}"


def written(register: Register, field: Field) -> str:
    """A field's bits in the cycle of a write to it, and otherwise zero."""
    return f"write_{register.name.lower()} ? pwdata_i{select(field.low, field.width)} : {field.width}'b0"


def update(register: Register, field: Field) -> str:
    name = register.full_name(field)
    if register.halves == 2:
        return f"if (write_{register.name.lower()}) {name}_q[32*high_word+:32] <= pwdata_i;"
    if register.access == "rw":
        return f"if (write_{register.name.lower()}) {name}_q <= pwdata_i{select(field.low, field.width)};"
    return f"{name}_q <= status_i.set_{name} | {name}_q & ~({written(register, field)});"


def addressed(register: Register) -> str:
    if register.halves == 2 and register.offset % 8:
        raise DescriptionError(f"{register.name}: a register of two words that software writes must be aligned")
    offsets = ", ".join(f"12'h{offset:03x}" for offset, _, _ in register.words())
    return f"paddr_i inside {{{offsets}}}" if register.halves == 2 else f"paddr_i == {offsets}"


def indent(spaces: int, lines: list[str]) -> str:
    return "\n".join(" " * spaces + line for line in lines)


def module(block: Block) -> str:
    writable = {register.name.lower(): register for register in block.registers if register.access != "ro"}
    stored = {register.full_name(field): (register, field) for register, field in block.fields("rw", "w1c")}
    controls = [f"assign control_o.{name} = {name}_q;" for name in stored]
    controls += [f"assign control_o.{register.full_name(field)} = {written(register, field)};"
                 for register, field in block.fields("wo")]
    controls += [f"assign control_o.{name}_written = write_{name};"
                 for name, register in writable.items() if register.notify]
    return MODULE.format(
        notice=NOTICE,
        declarations=indent(2, [declare(1, f"write_{name}") for name in writable]
                            + [declare(field.width, f"{name}_q") for name, (_, field) in stored.items()]),
        writable=" ||\n      ".join(map(addressed, writable.values())),
        selects=indent(2, [f"assign write_{name} = write && {addressed(register)};"
                           for name, register in writable.items()]),
        controls=indent(2, controls),
        reads=indent(6, [f"12'h{offset:03x}: value = {read_value(register, element, half)};"
                         for register in block.registers for offset, element, half in register.words()]),
        resets=indent(6, [f"{name}_q <= {field.width}'b0;" for name, (_, field) in stored.items()]),
        updates=indent(6, [update(register, field) for register, field in stored.values()]))
