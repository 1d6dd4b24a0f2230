// What an induction needs to know of the sequencer.
module cbar_sequencer_lemmas import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input step_t      step_q,
  input action_e    action_q,
  input follow_up_t follow_up_q
);
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      lemma_selected_action_executes: assert (action_q == DoNothing || action_q == step_q.action ||
                                              (action_q == DoFree && step_q.action == DoDrained));
      if (follow_up_q != '0) begin
        lemma_follow_up_has_the_turn: assert (follow_up_q.action >= DoFollowGather && step_q.action == DoNothing);
      end
    end
  end
endmodule
