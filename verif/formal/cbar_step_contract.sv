// What a part of the unit may expect of the steps that it is shown. The proofs of the parts assume all of it. The proof
// `unit_steps` asserts the `step_` labels of the whole unit; the `sm_` labels are the SM's duties as a step sees them.
module cbar_step_contract import cbar_pkg::*; #(
  parameter int FollowUp = 0,  // The kind of follow-up that only `follow_up_i` asks for, or zero for all kinds.
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input step_t      next_i,
  input step_t      step_i,
  input warps_t     warp_i,
  input warps_t     block_i,
  input follow_up_t follow_up_i
);
  logic [Slots*Warps-1:0] blocks_q;  // The warps of each slot.
  step_t                  selected_q, asked_q, promised_q;
  warps_t                 own, taken;
  logic executes, fills, is_operation, is_follow_up, needs_block;

  assign own          = blocks_q[step_i.slot*Warps+:Warps];
  assign executes     = step_i.action != DoNothing;
  assign fills        = step_i.action == DoLaunch || step_i.action == DoLoad;
  assign is_operation = (executes && step_i.action <= DoMbarrierIssue) ||
                        (step_i.action >= DoFollowGather && step_i.action <= DoFollowNamed);
  assign needs_block  = executes && !fills && step_i.action <= DoMbarrier;
  assign is_follow_up = FollowUp == 0 ? step_i.action >= DoFollowGather : step_i.action == FollowUp;

  always_comb begin
    taken = '0;
    for (int s = 0; s < Slots; s++) taken |= blocks_q[s*Warps+:Warps];
  end

  always_ff @(posedge clk_i) begin
    selected_q <= next_i;
    asked_q    <= follow_up_i != '0 ? step_t'{action: follow_up_i.action, slot: step_i.slot, warp: step_i.warp,
                                                 id: follow_up_i.id} : '0;
    promised_q <= asked_q;
    for (int s = 0; s < Slots; s++) begin
      if (step_i.slot == s && fills) blocks_q[s*Warps+:Warps] <= block_i;
      if (step_i.slot == s && step_i.action == DoFree) blocks_q[s*Warps+:Warps] <= '0;
    end
    if (!rst_ni) {blocks_q, selected_q, asked_q, promised_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // The parts have read the right rows. The `drained` of an aborted block executes as `free`.
      if (executes) begin
        step_was_selected: assert (warp_i == Warps'(1) << step_i.warp &&
            {step_i.slot, step_i.warp, step_i.id} == {selected_q.slot, selected_q.warp, selected_q.id} &&
            (step_i.action == selected_q.action ||
             (step_i.action == DoFree && selected_q.action == DoDrained)));
      end
      if (executes && own != '0 && !fills) step_has_its_block: assert (block_i == own);
      // A follow-up comes if it was asked for, with nothing before it, and only then.
      step_keeps_follow_ups: assert (asked_q != '0 ? !executes && selected_q.action == DoNothing :
                                     promised_q != '0 ? step_i == promised_q : !is_follow_up);

      if (fills) begin
        sm_step_fills_free_room: assert (own == '0 && (block_i & taken) == '0 && block_i != '0 &&
                                         $countones(block_i) <= BlockWarps);
      end
      if (needs_block) sm_step_has_a_block: assert (own != '0);
      if (is_operation) sm_step_has_its_own_warp: assert ((own & warp_i) != '0);
      // An arbitrary word would make an arbitrary state. The proof `save_restore` deals with real ones.
      setup_no_restore: assert (step_i.action != DoRestore);
    end
  end
endmodule
