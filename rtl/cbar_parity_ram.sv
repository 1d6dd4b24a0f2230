// A cbar_ram, with a parity bit in each row if it is asked for. A row holds anything until it is written, so its owner
// says whether it is in use.
module cbar_parity_ram #(
  parameter int Width     = 1,    // Bits in a row, without the parity.
  parameter int Depth     = 2,    // Rows.
  parameter bit HasParity = 1'b0  // Without it there is never an error.
) (
  input  logic                     clk_i,         // Everything acts on its rising edge.

  input  logic                     read_i,        // Reads a row.
  input  logic [$clog2(Depth)-1:0] read_row_i,    // Which.
  output logic [Width-1:0]         read_data_o,   // Its contents, from the next cycle on.
  input  logic                     in_use_i,      // In that cycle: the row has been written.
  output logic                     error_o,       // In that cycle: it is in use, and a bit has flipped.

  input  logic                     write_i,       // Writes a row.
  input  logic [$clog2(Depth)-1:0] write_row_i,   // Which.
  input  logic [Width-1:0]         write_data_i   // Its new contents.
);
  localparam int RowW = HasParity ? Width + 1 : Width;

  logic [RowW-1:0] row, row_d;

  cbar_ram #(.Width(RowW), .Depth(Depth)) u_ram (
    .clk_i, .read_i, .read_row_i, .read_data_o(row), .write_i, .write_row_i, .write_data_i(row_d)
  );

  assign read_data_o = row[Width-1:0];

  if (HasParity) begin : g_parity
    logic has_read_q;

    always_ff @(posedge clk_i) has_read_q <= read_i;

    assign row_d   = {^write_data_i, write_data_i};
    assign error_o = has_read_q && in_use_i && ^row;
  end else begin : g_plain
    logic unused;

    assign row_d   = write_data_i;
    assign error_o = 1'b0;
    assign unused  = in_use_i;
  end
endmodule
