// Stands in for a cbar_parity_ram, and keeps only the row that a proof watches. Any other row reads as anything, so it
// can do all that the RAM can. The properties drive `watched` with a constant.
module cbar_one_row #(
  parameter int Width     = 1,
  parameter int Depth     = 2,
  parameter bit HasParity = 1'b0
) (
  input  logic                     clk_i,
  input  logic                     read_i,
  input  logic [$clog2(Depth)-1:0] read_row_i,
  output logic [Width-1:0]         read_data_o,
  input  logic                     in_use_i,
  output logic                     error_o,
  input  logic                     write_i,
  input  logic [$clog2(Depth)-1:0] write_row_i,
  input  logic [Width-1:0]         write_data_i
);
  logic [$clog2(Depth)-1:0] watched;
  logic [Width-1:0]         row_q, row_d, anything;

  assign row_d   = write_i && write_row_i == watched ? write_data_i : row_q;
  assign error_o = 1'b0;

  always_ff @(posedge clk_i) begin
    row_q <= row_d;
    if (read_i) read_data_o <= read_row_i == watched ? row_d : anything;
  end
endmodule
