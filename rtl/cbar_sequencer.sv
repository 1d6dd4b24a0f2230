// Selects one step a cycle, in the fixed priority of docs/cycles.md, and presents it to the parts in the next cycle.
// The parts read their table rows with `next_o` and act on `step_o`. A step never stalls once it is selected.
module cbar_sequencer import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic         clk_i,            // Everything acts on its rising edge.
  input  logic         rst_ni,           // Synchronous, active low.
  input  logic         halted_i,         // Nothing is selected any more.

  // What there is to do, highest priority first.
  input  follow_up_t   follow_up_i,      // Left by the step that is executing.
  input  logic         probe_valid_i,    // A request for a snapshot.
  input  slot_t        probe_i,          // Of which slot.
  input  logic         mbarrier_due_i,   // The oldest entry has its word, and its write has room.
  input  mbarrier_op_t mbarrier_op_i,    // That entry.
  input  warps_t       to_scan_i,        // Parked warps that are due a look.
  input  slots_t       unsent_i,         // Slots with a fault that has yet to be sent.
  input  logic         up_room_i,        // The up queue has room.
  input  step_t        offer_i,          // From the inbox.
  input  step_e        offer_kind_i,     // Where that came from.
  output logic         take_offer_o,     // The offer is selected.

  input  slots_t       frozen_i,         // Slots whose steps are dropped.
  input  logic         freezing_i,       // The step that is executing freezes its slot.
  input  slots_t       aborted_i,        // Slots that are freed once they have drained.

  output step_t        next_o,           // The step that is being selected.
  output step_t        step_o,           // Between steps, all but the action stays as it was.
  output warps_t       warp_o,           // The step's warp, as a set.
  output logic         executing_o,      // Also high for a step that is dropped.
  output logic         mbarrier_done_o,  // The oldest mbarrier entry executes or is dropped.
  output logic         commit_valid_o,   // A step executed in the cycle before.
  output commit_t      commit_o,         // Its kind and its slot.
  output logic         idle_o            // There is nothing to do.
);
  step_t      step_q;
  step_e      kind_d, kind_q;
  follow_up_t follow_up_q;
  slot_t      probe;
  logic has_probe, pop_probe, probe_ready;

  cbar_fifo #(.Width(SlotW), .Depth(1)) u_probe_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(probe_ready), .push_i(probe_valid_i), .data_i(probe_i),
    .valid_o(has_probe), .head_o(probe), .pop_i(pop_probe)
  );

  ////////////
  // Select //
  ////////////

  warps_t to_scan;
  logic   may_leave_follow_up;

  assign executing_o         = step_q.action != DoNothing;
  assign mbarrier_done_o     = step_q.action == DoMbarrier;
  assign may_leave_follow_up = step_q.action inside {DoExit, DoProbe, [DoFollowGather:DoFollowReply]};
  assign to_scan             = step_q.action == DoScan ? to_scan_i & ~warp_o : to_scan_i;

  always_comb begin
    next_o       = '0;
    kind_d       = offer_kind_i;
    pop_probe    = 1'b0;
    take_offer_o = 1'b0;
    if (may_leave_follow_up || halted_i) begin
      next_o.action = DoNothing;
    end else if (follow_up_q.action != DoNothing) begin
      kind_d = StepFollowUp;
      next_o = '{action: follow_up_q.action, slot: step_q.slot, warp: step_q.warp, id: follow_up_q.id};
    end else if (HasSnapshots && has_probe) begin
      kind_d        = StepProbe;
      next_o.action = DoProbe;
      next_o.slot   = probe;
      pop_probe     = 1'b1;
    end else if (mbarrier_due_i && !mbarrier_done_o) begin
      kind_d        = StepMbarrier;
      next_o.action = DoMbarrier;
      next_o.slot   = mbarrier_op_i.slot;
      next_o.warp   = mbarrier_op_i.request.warp;
    end else if (to_scan != '0) begin
      kind_d        = StepVisit;
      next_o.action = DoScan;
      next_o.warp   = WarpW'(lowest(64'(to_scan)));
    end else if (unsent_i != '0 && up_room_i && step_q.action != DoSendFault) begin
      kind_d        = StepNotice;
      next_o.action = DoSendFault;
      next_o.slot   = SlotW'(lowest(64'(unsent_i)));
    end else begin
      next_o       = offer_i;
      take_offer_o = 1'b1;
    end
  end

  // Whether a step is dropped is settled now, to keep it off the paths through the parts.
  action_e action_q;
  logic droppable, drops, dropped;

  assign droppable = kind_d == StepOperation || next_o.action inside {DoMbarrier, DoRelease, DoAnswer, DoRemote};
  assign drops     = droppable && (frozen_i[next_o.slot] || (freezing_i && next_o.slot == step_q.slot));

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      step_q   <= '0;
      action_q <= DoNothing;
    end else if (next_o.action != DoNothing) begin
      step_q <= next_o;
      if (drops) action_q <= DoNothing;
      else if (next_o.action == DoDrained && aborted_i[next_o.slot]) action_q <= DoFree;
      else action_q <= next_o.action;
    end else begin
      step_q.action <= DoNothing;
      action_q      <= DoNothing;
    end
    kind_q <= rst_ni ? kind_d : StepOperation;
    warp_o <= Warps'(1) << next_o.warp;
  end

  /////////////
  // Execute //
  /////////////

  assign step_o  = '{action: action_q, slot: step_q.slot, warp: step_q.warp, id: step_q.id};
  assign dropped = action_q == DoNothing;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      follow_up_q    <= '0;
      commit_valid_o <= 1'b0;
    end else begin
      follow_up_q    <= follow_up_i;
      commit_valid_o <= executing_o;
    end
    commit_o <= '{step: kind_q, slot: step_q.slot, origin: mbarrier_done_o ? mbarrier_op_i.origin : '0,
                  dropped: dropped};
  end

  // A follow-up is only ever left by a step that is now committing.
  assign idle_o = !executing_o && !commit_valid_o && (!HasSnapshots || probe_ready) &&
                  unsent_i == '0 && to_scan_i == '0;

  logic unused;
  assign unused = ^mbarrier_op_i;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // Nothing else was selected behind the step, so its follow-up comes next.
    if (rst_ni && follow_up_i != '0) follow_up_comes_next: assert (may_leave_follow_up);
  end
`endif
endmodule
