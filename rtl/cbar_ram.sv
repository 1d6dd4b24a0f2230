// The memory behind every large table: one write port and one synchronous read port. Replace this module to use a
// technology's macros. A replacement must keep three promises:
//   - a row that is read and written in one cycle reads as what is written;
//   - the read data holds until the next read, even if its row is written meanwhile;
//   - nothing more: contents may be anything at power-up, and reset does not touch them.
module cbar_ram #(
  parameter int Width = 1,
  parameter int Depth = 2
) (
  input  logic                     clk_i,

  input  logic                     read_i,
  input  logic [$clog2(Depth)-1:0] read_row_i,
  output logic [Width-1:0]         read_data_o,

  input  logic                     write_i,
  input  logic [$clog2(Depth)-1:0] write_row_i,
  input  logic [Width-1:0]         write_data_i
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
