// What the lane gather promises the cluster barrier. The proof `unit_steps` asserts it for an arbitrary warp.
module cbar_owing_contract import cbar_pkg::*; (
  input logic       clk_i,
  input logic       rst_ni,
  input logic       arrives_i,
  input logic [4:0] arrival_opcode_i,
  input logic       owes_wait_i
);
  always_ff @(posedge clk_i) begin
    if (rst_ni && arrives_i && arrival_opcode_i == OpClusterArrive) step_arrives_once: assert (!owes_wait_i);
  end
endmodule
