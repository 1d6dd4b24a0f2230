// What an induction needs to know of a queue: its pointers agree, and where each entry stands.
module cbar_fifo_lemmas #(
  parameter int Depth = 2  // Entries.
) (
  input logic                                       clk_i,
  input logic                                       rst_ni,
  input logic [(Depth > 1 ? $clog2(Depth) : 1)-1:0] first_q,
  input logic [(Depth > 1 ? $clog2(Depth) : 1)-1:0] free_q,
  input logic [$clog2(Depth + 1)-1:0]               level_q
);
  logic [Depth-1:0][2:0] ahead;  // How many entries leave before it.
  logic [Depth-1:0]      used;

  for (genvar e = 0; e < Depth; e++) begin : g_entry
    assign ahead[e] = 3'(e >= first_q ? e : e + Depth) - first_q;
    assign used[e]  = ahead[e] < level_q;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      lemma_pointers_agree: assert (first_q < Depth && free_q < Depth && level_q <= Depth &&
                                    ahead[free_q] == (level_q == Depth ? '0 : level_q));
    end
  end
endmodule
