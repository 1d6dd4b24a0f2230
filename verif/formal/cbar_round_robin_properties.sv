// Takes any two requests. While one stays up, the other is not served twice, so none waits for more than one round.
module cbar_round_robin_properties #(
  parameter int Requests = 2,  // Requesters.
  parameter int IndexW   = 1   // Bits that number them.
) (
  input logic                clk_i,
  input logic                rst_ni,
  input logic [Requests-1:0] requests_i,
  input logic [Requests-1:0] pick_o,
  input logic [IndexW-1:0]   index_o,
  input logic                serve_i
);
  (* anyconst *) logic [IndexW-1:0] patient;
  (* anyconst *) logic [IndexW-1:0] rival;

  logic waits, passed_q;

  assign waits = (requests_i & Requests'(1) << patient) != '0 && !(serve_i && index_o == patient);

  always_ff @(posedge clk_i) passed_q <= rst_ni && waits && (passed_q || (serve_i && index_o == rival));

  always_ff @(posedge clk_i) begin
    if (rst_ni && requests_i != '0) begin
      pick_is_one_request: assert (pick_o == Requests'(1) << index_o && (pick_o & requests_i) != '0);
      if (waits && passed_q && serve_i) nobody_is_passed_twice: assert (index_o != rival);

      served_after_a_rival: cover (passed_q && serve_i && index_o == patient);
    end
  end
endmodule
