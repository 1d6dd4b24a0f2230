// The memory behind every large table: one write port and one synchronous read port. Replace this module to use a
// technology's macros. A replacement must keep three promises:
//   - a row that is read and written in one cycle reads as what is written;
//   - the read data holds until the next read, even if its row is written meanwhile;
//   - nothing more: contents may be anything at power-up, and reset does not touch them.
module cbar_ram #(
  parameter int Width = 1,  // Bits in a row.
  parameter int Depth = 2   // Rows.
) (
  input  logic                     clk_i,         // Everything acts on its rising edge.

  input  logic                     read_i,        // Reads a row.
  input  logic [$clog2(Depth)-1:0] read_row_i,    // Which.
  output logic [Width-1:0]         read_data_o,   // Its contents, from the next cycle on.

  input  logic                     write_i,       // Writes a row.
  input  logic [$clog2(Depth)-1:0] write_row_i,   // Which.
  input  logic [Width-1:0]         write_data_i   // Its new contents.
);
  logic [Width-1:0] rows_q [Depth];

  always_ff @(posedge clk_i) begin
    if (read_i) begin
      if (write_i && write_row_i == read_row_i) read_data_o <= write_data_i;
      else read_data_o <= rows_q[read_row_i];
    end
    if (write_i) rows_q[write_row_i] <= write_data_i;
  end
endmodule
