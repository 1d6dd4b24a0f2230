// The stages of a link deliver everything, and never hold up a sender whose receiver has always been ready.
module cbar_pipeline_properties #(
  parameter int Width  = 2,  // Bits in a message.
  parameter int Stages = 1   // One or more.
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             valid_i,
  input logic             ready_o,
  input logic [Width-1:0] data_i,
  input logic             valid_o,
  input logic             ready_i,
  input logic [Width-1:0] data_o,
  input logic             empty_o
);
  logic pending, unstalled_q;

  cbar_delivery #(.MaxWait(2 * Stages)) u_delivery (
    .clk_i, .rst_ni,
    .enters_i(valid_i && ready_o), .entering_i(data_i[1:0]), .leaves_i(valid_o && ready_i), .leaving_i(data_o[1:0]),
    .clear_i(ready_i), .inside_o(pending)
  );

  always_ff @(posedge clk_i) begin
    unstalled_q <= !rst_ni || empty_o || (unstalled_q && ready_i);
    if (rst_ni && unstalled_q) pipeline_has_full_throughput: assert (ready_o);
    if (rst_ni && empty_o) empty_pipeline_holds_no_message: assert (!pending);
  end
endmodule
