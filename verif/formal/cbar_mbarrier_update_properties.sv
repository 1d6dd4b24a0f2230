// The rules of an mbarrier in integers too wide to wrap, for any operation and any word.
module cbar_mbarrier_update_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic         clk_i,
  input logic         enable_i,
  input mbarrier_op_t op_i,
  input word_t        word_i,
  input logic         takes_effect_o,
  input word_t        word_o,
  input logic         phase_ends_o
);
  localparam int Limit = 2 ** 20 - 1;

  logic signed [25:0] count, bytes, pending, expected, tx;
  logic arrives, adds, transacts, ends, in_range;

  assign count     = 26'(op_i.request.count);
  assign bytes     = 26'(op_i.request.value);
  assign adds      = op_i.request.opcode == OpMbarAddPending;
  assign arrives   = op_i.request.opcode == OpMbarArrive || op_i.request.opcode == OpMbarDrop;
  assign transacts = op_i.request.opcode >= OpMbarArrive && op_i.request.opcode <= OpMbarCompleteTx;

  always_comb begin
    pending  = 26'(word_i[20:1]);
    expected = 26'(word_i[40:21]);
    tx       = {{5{word_i[61]}}, word_i[61:41]};
    if (arrives) pending -= count;
    if (adds) pending += count;
    if (op_i.request.opcode == OpMbarDrop) expected -= count;
    if (op_i.request.opcode == OpMbarCompleteTx) tx -= bytes;
    else if (transacts) tx += bytes;
  end

  assign ends     = transacts && pending == 0 && tx == 0;
  assign in_range = pending >= 0 && pending <= Limit && expected >= 0 &&
                    (!(arrives || adds) || (count >= 1 && count <= Limit)) &&
                    (!transacts || (bytes <= Limit && tx >= -Limit && tx <= Limit));

  word_t word_q;
  logic  changes_q = 1'b0;
  logic legal_q, ends_q;

  always_ff @(posedge clk_i) begin
    changes_q <= enable_i && (transacts || adds);
    legal_q   <= word_i[63:62] == 2'b10 && !op_i.too_late && in_range && !(arrives && op_i.no_complete && ends);
    ends_q    <= ends;
    word_q    <= {2'b10, tx[20:0], expected[19:0], ends ? expected[19:0] : pending[19:0], word_i[0] != ends};
  end

  always_comb begin
    if (changes_q) begin
      // An operation takes effect exactly if every counter stays in its range.
      mbarrier_counters_do_not_wrap: assert (takes_effect_o == legal_q);
      if (legal_q) mbarrier_phase_ends_at_zero: assert (phase_ends_o == ends_q);
      if (legal_q) mbarrier_word_is_exact: assert (word_o == word_q);

      mbarrier_phase_ends: cover (takes_effect_o && phase_ends_o);
    end
  end
endmodule
