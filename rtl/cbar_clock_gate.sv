// A clock gate without a latch. The enable is sampled as the clock falls, so the output cannot glitch, and the enable
// has half a cycle to settle. Replace this module with a technology's gating cell, which allows a whole cycle.
module cbar_clock_gate (
  input  logic clk_i,     // The clock that always runs.
  input  logic enable_i,  // Lets through the rising edge that ends this cycle.
  output logic clk_o      // The gated clock.
);
  logic enable_q;

  always_ff @(negedge clk_i) enable_q <= enable_i;

  assign clk_o = clk_i & enable_q;
endmodule
