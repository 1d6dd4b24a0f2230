// Picks the first request after the last one that was served, counting round. So a request that stays up is picked
// before any other is served twice. The pick is combinational.
module cbar_round_robin import cbar_pkg::*; #(
  parameter int Requests = 2,  // Requesters.
  parameter int IndexW   = 1   // Bits that number them.
) (
  input  logic                clk_i,       // Everything acts on its rising edge.
  input  logic                rst_ni,      // Synchronous, active low.

  input  logic [Requests-1:0] requests_i,  // One bit for each requester.
  output logic [Requests-1:0] pick_o,      // One bit, or none if there is no request.
  output logic [IndexW-1:0]   index_o,     // The position of that bit.
  input  logic                serve_i      // The pick is served.
);
  logic [Requests-1:0] ahead_q, candidates;

  assign candidates = (requests_i & ahead_q) != '0 ? requests_i & ahead_q : requests_i;
  assign pick_o     = candidates & -candidates;
  assign index_o    = IndexW'(position(64'(pick_o)));

  always_ff @(posedge clk_i) begin
    if (!rst_ni) ahead_q <= '1;
    else if (serve_i) ahead_q <= candidates ^ -candidates;  // All above the pick.
  end
endmodule
