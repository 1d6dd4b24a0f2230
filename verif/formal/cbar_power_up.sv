// Every proof begins with a reset, from any state. Another may come at any time.
module cbar_power_up (
  input logic clk_i,
  input logic rst_ni
);
  logic first_q = 1'b1;

  always_ff @(posedge clk_i) begin
    first_q <= 1'b0;
    if (first_q) power_up: assert (!rst_ni);
  end
endmodule
