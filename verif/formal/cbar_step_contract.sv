// What a part of the unit may expect of the steps that it is shown. The proofs of the parts assume all of it. The proof
// `unit_steps` asserts the `step_` labels of the whole unit; the `sm_` labels are the SM's duties as a step sees them.
module cbar_step_contract #(
  parameter int FollowUp = 0  // The kind of follow-up that only `follow_up_i` asks for, or zero for all kinds.
) (
  input logic                 clk_i,
  input logic                 rst_ni,
  input cbar_pkg::step_t      next_i,
  input cbar_pkg::step_t      step_i,
  input cbar_pkg::warps_t     warp_i,
  input cbar_pkg::warps_t     block_i,
  input cbar_pkg::follow_up_t follow_up_i
);
  localparam int Warps = cbar_pkg::Warps;

  logic [cbar_pkg::Slots*Warps-1:0] blocks_q;  // The warps of each slot.
  cbar_pkg::step_t  selected_q, asked_q, promised_q;
  cbar_pkg::warps_t own, taken;
  logic executes, fills, is_operation, is_follow_up, needs_block;

  assign own          = blocks_q[step_i.slot*Warps+:Warps];
  assign executes     = step_i.action != cbar_pkg::DoNothing;
  assign fills        = step_i.action == cbar_pkg::DoLaunch || step_i.action == cbar_pkg::DoLoad;
  assign is_operation = (executes && step_i.action <= cbar_pkg::DoMbarrierIssue) ||
                        (step_i.action >= cbar_pkg::DoFollowGather && step_i.action <= cbar_pkg::DoFollowNamed);
  assign needs_block  = executes && !fills && step_i.action <= cbar_pkg::DoMbarrier;
  assign is_follow_up = FollowUp == 0 ? step_i.action >= cbar_pkg::DoFollowGather : step_i.action == FollowUp;

  always_comb begin
    taken = '0;
    for (int s = 0; s < cbar_pkg::Slots; s++) taken |= blocks_q[s*Warps+:Warps];
  end

  always_ff @(posedge clk_i) begin
    selected_q <= next_i;
    asked_q    <= follow_up_i != '0 ? {follow_up_i.action, step_i.slot, step_i.warp, follow_up_i.id} : '0;
    promised_q <= asked_q;
    for (int s = 0; s < cbar_pkg::Slots; s++) begin
      if (step_i.slot == s && fills) blocks_q[s*Warps+:Warps] <= block_i;
      if (step_i.slot == s && step_i.action == cbar_pkg::DoFree) blocks_q[s*Warps+:Warps] <= '0;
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
             (step_i.action == cbar_pkg::DoFree && selected_q.action == cbar_pkg::DoDrained)));
      end
      if (executes && own != '0 && !fills) step_has_its_block: assert (block_i == own);
      // A follow-up comes if it was asked for, with nothing before it, and only then.
      step_keeps_follow_ups: assert (asked_q != '0 ? !executes :
                                     promised_q != '0 ? step_i == promised_q : !is_follow_up);

      if (fills) begin
        sm_step_fills_free_room: assert (own == '0 && (block_i & taken) == '0 && block_i != '0 &&
                                         $countones(block_i) <= cbar_pkg::BlockWarps);
      end
      if (needs_block) sm_step_has_a_block: assert (own != '0);
      if (is_operation) sm_step_has_its_own_warp: assert ((own & warp_i) != '0);
      // An arbitrary word would make an arbitrary state. The proof `save_restore` deals with real ones.
      setup_no_restore: assert (step_i.action != cbar_pkg::DoRestore);
    end
  end
endmodule
