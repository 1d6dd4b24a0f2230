// Counts the clear cycles for which something has been pending. They stay below the bound because a distance, which
// the state gives, falls in each of them and never rises.
module cbar_deadline #(
  parameter int Bound = 1  // Below 256.
) (
  input  logic       clk_i,
  input  logic       pending_i,
  input  logic       ends_i,
  input  logic       clear_i,
  input  logic [7:0] distance_i,
  output logic [7:0] waited_o
);
  always_ff @(posedge clk_i) begin
    waited_o <= pending_i && !ends_i ? waited_o + clear_i : '0;
    if (pending_i) lemma_distance_falls: assert (distance_i != '0 && 9'(waited_o) + distance_i <= 9'(Bound));
  end
endmodule
