// A clock gate without a latch. The enable is sampled as the clock falls, so the output cannot glitch, and the enable
// has half a cycle to settle. Replace this module with a technology's gating cell, which allows a whole cycle.
module cbar_clock_gate (
  input  logic clk_i,          // The clock that always runs.
`ifdef CBAR_EXTENDED_PORTS
  input  logic test_enable_i,  // Lets every edge through, for scan.
`endif
  input  logic enable_i,       // Lets through the rising edge that ends this cycle.
  output logic clk_o           // The gated clock.
);
  logic enable_q;

  always_ff @(negedge clk_i) enable_q <= enable_i;

`ifdef CBAR_EXTENDED_PORTS
  assign clk_o = clk_i & (enable_q | test_enable_i);
`else
  assign clk_o = clk_i & enable_q;
`endif
endmodule
