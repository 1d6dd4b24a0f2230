// It is a queue, and the head of the cycle before can still be read.
module cbar_operand_queue_properties #(
  parameter int Width = 2  // Bits in an entry.
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             push_i,
  input logic [Width-1:0] data_i,
  input logic             valid_o,
  input logic [Width-1:0] head_o,
  input logic             pop_i,
  input logic [Width-1:0] last_o
);
  cbar_fifo_properties #(.Width(Width), .Depth(2)) u_queue (.*);

  logic [Width-1:0] head_q;
  logic valid_q, popped_q;

  always_ff @(posedge clk_i) begin
    head_q   <= head_o;
    valid_q  <= rst_ni && valid_o;
    popped_q <= rst_ni && pop_i;
    if (rst_ni && valid_q) last_head_still_stands: assert (last_o == head_q);
    popped_entry_is_replaced: cover (rst_ni && popped_q && valid_o && push_i);
  end
endmodule
