// What the lane gather promises the named barriers, which assume it: it lets no bad count through.
module cbar_count_contract import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic    clk_i,
  input logic    rst_ni,
  input logic    arrives_i,
  input gather_t arrival_i
);
  always_ff @(posedge clk_i) begin
    if (rst_ni && arrives_i) begin
      arrival_has_a_good_count: assert (arrival_i.target <= BlockWarps &&
                                        (arrival_i.target != '0 || arrival_i.opcode != OpArrive));
    end
  end
endmodule
