// What the cluster table may expect of the interconnect. The proof `link_selection` asserts it.
module cbar_select_contract (
  input logic clk_i,
  input logic rst_ni,
  input logic select_i,
  input logic message_valid_i
);
  logic selected_q;

  always_ff @(posedge clk_i) begin
    selected_q <= rst_ni && select_i;
    if (rst_ni && message_valid_i) entry_is_read_first: assert (selected_q);
  end
endmodule
