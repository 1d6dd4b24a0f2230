// Each entry leaves once, and in order.
module cbar_fifo_properties #(
  parameter int Width = 2,  // Bits in an entry.
  parameter int Depth = 2   // Entries.
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             push_i,
  input logic [Width-1:0] data_i,
  input logic             valid_o,
  input logic [Width-1:0] head_o,
  input logic             pop_i
);
  cbar_delivery #(.MaxWait(Depth)) u_delivery (
    .clk_i, .rst_ni,
    .enters_i(push_i), .entering_i(data_i[1:0]), .leaves_i(pop_i), .leaving_i(head_o[1:0]),
    .clear_i(pop_i || !valid_o), .inside_o()
  );
endmodule
