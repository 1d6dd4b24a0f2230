// What a part of the unit may expect of the steps that it is shown. The proofs of the parts assume all of it. The proof
// `unit_steps` asserts the `step_` labels of the whole unit; the `sm_` labels are the SM's duties as a step sees them.
// The properties read `slot`, which is arbitrary, and the state below.
module cbar_step_contract import cbar_pkg::*; #(
  parameter int FollowUp = 0,  // The kind of follow-up that only `follow_up_i` asks for; 0 for all kinds, -1 for none.
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input step_t      next_i,
  input step_t      step_i,
  input warps_t     warp_i,
  input warps_t     block_i,
  input warps_t     checked_i,  // The warps of which `step_has_its_block` speaks.
  input follow_up_t follow_up_i
);
  (* anyconst *) slot_t slot;

  slots_t occupied_q;
  warps_t own_q, taken_q;  // The warps of that slot, and of all slots.
  step_t  selected_q, asked_q, promised_q, pending;
  logic executes, here, fills, frees, is_operation, is_follow_up, needs_block;

  assign executes     = step_i.action != DoNothing;
  assign here         = executes && step_i.slot == slot;
  assign fills        = step_i.action == DoLaunch || step_i.action == DoLoad;
  assign frees        = step_i.action == DoFree;
  assign is_operation = (executes && step_i.action <= DoMbarrierIssue) ||
                        (step_i.action >= DoFollowGather && step_i.action <= DoFollowNamed);
  assign needs_block  = executes && !fills && step_i.action <= DoMbarrier;
  assign is_follow_up = FollowUp == 0 ? step_i.action >= DoFollowGather : step_i.action == FollowUp;
  assign pending      = asked_q != '0 ? asked_q : promised_q;  // The follow-up that is selected or executing.

  always_ff @(posedge clk_i) begin
    selected_q <= next_i;
    asked_q    <= follow_up_i != '0 ? step_t'{action: follow_up_i.action, slot: step_i.slot, warp: step_i.warp,
                                                 id: follow_up_i.id} : '0;
    promised_q <= asked_q;
    if (fills || frees) begin
      occupied_q[step_i.slot] <= fills;
      taken_q                 <= fills ? taken_q | block_i : taken_q & ~block_i;
      if (here) own_q <= fills ? block_i : '0;
    end
    if (!rst_ni) {occupied_q, own_q, taken_q, selected_q, asked_q, promised_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_slot: assert (slot < Slots);
    if (rst_ni) begin
      // The parts have read the right rows. The `drained` of an aborted block executes as `free`.
      if (executes) begin
        step_was_selected: assert (warp_i == Warps'(1) << step_i.warp &&
            {step_i.slot, step_i.warp, step_i.id} == {selected_q.slot, selected_q.warp, selected_q.id} &&
            (step_i.action == selected_q.action || (frees && selected_q.action == DoDrained)));
      end
      if (executes && occupied_q[step_i.slot] && !fills) begin
        step_has_its_block: assert (((here ? block_i ^ own_q : block_i & (own_q | ~taken_q)) & checked_i) == '0);
      end
      // A follow-up comes if it was asked for, with nothing before it, and only then.
      step_keeps_follow_ups: assert (asked_q != '0 ? !executes && selected_q.action == DoNothing && next_i == asked_q :
                                     promised_q != '0 ? step_i == promised_q : !is_follow_up);

      if (fills) begin
        sm_step_fills_free_room: assert (!occupied_q[step_i.slot] && (block_i & taken_q) == '0 && block_i != '0);
      end
      if (needs_block) sm_step_has_a_block: assert (occupied_q[step_i.slot]);
      if (is_operation) sm_step_has_its_own_warp: assert (occupied_q[step_i.slot] && (block_i & warp_i) != '0);
      if (executes) sm_step_names_a_real_slot: assert (step_i.slot < Slots);
      // An arbitrary word would make an arbitrary state. The proof `save_restore` deals with real ones.
      setup_no_restore: assert (step_i.action != DoRestore);

      lemma_own_warps_are_taken: assert ((own_q & ~taken_q & checked_i) == '0 && (own_q == '0 || occupied_q[slot]));
    end
  end
endmodule
