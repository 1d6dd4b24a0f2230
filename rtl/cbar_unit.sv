// The barrier unit of one SM. docs/interfaces.md describes its ports, and docs/cycles.md its behaviour in each cycle.
//
// The sequencer selects one step a cycle. In the next, every part sees that step, and those that it concerns act. A
// part's wake, exception and follow-up are zero unless it has one, and its share of a context word is zero outside its
// own bits, so the unit merges them with OR. No output depends on an input of the same cycle.
module cbar_unit import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic          clk_i,                // Everything acts on its rising edge.
  input  logic          rst_ni,               // Synchronous, active low.
  input  cycle_t        time_i,               // The cycle number, from a counter whose clock is not gated.

  // Warp schedulers.
  input  logic          issue_valid_i,        // A warp offers an operation.
  output logic          issue_ready_o,        // The issue queue can take it.
  input  operation_t    issue_i,              // The operation.
  output logic          wake_valid_o,         // Lanes may go on. It cannot be held up.
  output wake_t         wake_o,               // Which, and their result.

  // Dispatcher.
  input  logic          command_valid_i,      // The dispatcher offers a command.
  output logic          command_ready_o,      // The command queue can take it.
  input  command_t      command_i,            // The command.
  output logic          event_valid_o,        // A command has had its effect. It cannot be held up.
  output event_t        event_o,              // Which effect, and for which slot.
  output logic          fault_valid_o,        // A step had a fault or a warning. It cannot be held up.
  output fault_t        fault_o,              // Its kind and its cause.

  // Shared memory.
  output logic          memory_valid_o,       // A request for shared memory.
  input  logic          memory_ready_i,       // Memory takes it.
  output word_request_t memory_o,             // A read or a write of one word.
  input  logic          word_valid_i,         // Memory answers the oldest read.
  input  word_t         word_i,               // The word that it read.

  // Interconnect.
  output logic          up_valid_o,           // A message for the interconnect.
  input  logic          up_ready_i,           // The link takes it.
  output up_t           up_o,                 // The message.
  input  logic          down_valid_i,         // A message from the interconnect.
  output logic          down_ready_o,         // The down queue can take it.
  input  slots_t        down_slots_i,         // The slots that it is for.
  input  down_t         down_i,               // The message.
  output slots_t        begun_o,              // For each slot, the parity of the cluster rounds that it has begun.

  // Registers and checkers.
  input  logic          probe_valid_i,        // A request for a snapshot.
  input  slot_t         probe_i,              // Of which slot.
  output logic          block_reply_valid_o,  // The first reply to a probe.
  output block_reply_t  block_reply_o,        // The block's state, and otherwise zero.
  output logic          named_reply_valid_o,  // One more reply for each open named barrier.
  output named_reply_t  named_reply_o,        // That barrier's state.
  output warps_t        waiting_o,            // Warps with lanes that wait at a barrier or in a warp sync.
  output logic          commit_valid_o,       // A step executed in the cycle before.
  output commit_t       commit_o,             // Its kind and its slot.
`ifdef CBAR_EXTENDED_PORTS
  output logic          parity_error_o,       // A RAM has a flipped bit, and the unit is halted until reset.
`endif

  // While it is idle, the clock may stop until an input is valid or the time reaches a valid alarm.
  output logic          idle_o,               // There is nothing to do.
  output logic          alarm_valid_o,        // A time-out is pending.
  output cycle_t        alarm_o               // The time of the earliest.
);
  // The step that is being selected, and the one that is executing, with its operands.
  step_t        offer, next, step;
  step_e        offer_kind;
  place_t       offer_placement, placement;
  warps_t       warp, block;
  operation_t   op;
  command_t     command;
  down_t        message;
  mbarrier_op_t mbarrier_op;
  logic take_offer, executing, inbox_empty, sequencer_idle, up_room;
  logic mbarrier_room, mbarrier_due, mbarrier_done, mbarrier_empty;

  // What the parts know.
  slots_t      occupied, frozen, aborted, unsent;
  warps_t      held, live_warps, gathering, syncing, named_wait, arrived, cluster_wait, group_wait;
  warps_t      parked, to_scan;
  lanes_t      live_lanes;
  barriers_t   open;
  logic [15:0] rounds;
  logic owes_wait, phase;

  // What they make of the step.
  gather_t    arrival;
  report_t    report;
  errand_t    request;
  wake_t      sync_wake, named_wake, cluster_wake, mbarrier_wake, parked_wake;
  exception_t gather_exception, sync_exception, named_exception, mbarrier_exception, refusal;
  follow_up_t gather_follow_up, sync_follow_up, named_follow_up;
  word_t      live_saved, gather_saved, sync_saved, named_saved, cluster_saved, parked_saved;
  logic warp_exits, arrives, refused, sends_remote, faults, freezing;

  // What they add a cycle later, and the outputs before a parity error is allowed for.
  logic [31:0] late_result;
  word_t       late_saved;
  wake_t       wake_q;
  event_t      slot_event;
  logic late_arrived_twice, event_valid, fault_valid, memory_valid, up_valid, block_reply_valid_q, named_reply_valid;

  logic placement_error, live_error, gather_error, sync_error, named_error, cluster_error, parked_error, late_error;
  logic halts, halted_q, halted;

  assign block = placement.warps;

  ////////////
  // Select //
  ////////////

  cbar_inbox #(`CBAR_CONFIG) u_inbox (
    .clk_i, .rst_ni,
    .issue_valid_i, .issue_ready_o, .issue_i,
    .command_valid_i, .command_ready_o, .command_i,
    .down_valid_i, .down_ready_o, .down_slots_i, .down_i,
    .up_room_i(up_room), .mbarrier_room_i(mbarrier_room), .settled_i(mbarrier_empty && !executing),
    .offer_o(offer), .offer_kind_o(offer_kind), .offer_placement_o(offer_placement), .take_i(take_offer),
    .op_o(op), .command_o(command), .message_o(message), .empty_o(inbox_empty)
  );

  cbar_sequencer #(`CBAR_CONFIG) u_sequencer (
    .clk_i, .rst_ni,
    .halted_i(halted_q), .follow_up_i(gather_follow_up | sync_follow_up | named_follow_up),
    .probe_valid_i, .probe_i,
    .mbarrier_due_i(mbarrier_due), .mbarrier_op_i(mbarrier_op), .to_scan_i(to_scan),
    .unsent_i(unsent), .up_room_i(up_room),
    .offer_i(offer), .offer_kind_i(offer_kind), .take_offer_o(take_offer),
    .frozen_i(frozen), .freezing_i(freezing), .aborted_i(aborted),
    .next_o(next), .step_o(step), .warp_o(warp), .executing_o(executing), .mbarrier_done_o(mbarrier_done),
    .commit_valid_o, .commit_o, .idle_o(sequencer_idle)
  );

  /////////////
  // Execute //
  /////////////

  cbar_context_port #(`CBAR_CONFIG) u_context_port (
    .clk_i, .rst_ni,
    .next_i(next), .next_placement_i(offer_placement), .step_i(step), .faults_i(faults),
    .saved_i(live_saved | gather_saved | sync_saved | named_saved | cluster_saved | parked_saved),
    .placement_o(placement), .occupied_o(occupied), .frozen_o(frozen), .freezing_o(freezing), .aborted_o(aborted),
    .unsent_o(unsent), .held_o(held), .parity_error_o(placement_error),
    .event_valid_o(event_valid), .event_o(slot_event)
  );

  cbar_live_lanes #(`CBAR_CONFIG) u_live_lanes (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .op_lanes_i(op.lanes), .command_i(command),
    .lanes_o(live_lanes), .warps_o(live_warps), .warp_exits_o(warp_exits), .saved_o(live_saved),
    .parity_error_o(live_error)
  );

  cbar_lane_gather #(`CBAR_CONFIG) u_lane_gather (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .op_i(op), .command_i(command),
    .live_i(live_lanes), .owes_wait_i(owes_wait),
    .arrives_o(arrives), .arrival_o(arrival), .refused_i(refused),
    .exception_o(gather_exception), .follow_up_o(gather_follow_up), .gathering_o(gathering), .saved_o(gather_saved),
    .parity_error_o(gather_error)
  );

  if (HasWarpSync) begin : g_warp_sync
    cbar_warp_sync #(`CBAR_CONFIG) u_warp_sync (
      .clk_i, .rst_ni,
      .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .op_i(op), .command_i(command),
      .live_i(live_lanes),
      .wake_o(sync_wake), .exception_o(sync_exception), .follow_up_o(sync_follow_up), .syncing_o(syncing),
      .saved_o(sync_saved), .parity_error_o(sync_error)
    );
  end else begin : g_no_warp_sync
    assign {sync_wake, sync_exception, sync_follow_up, syncing, sync_saved, sync_error} = '0;
  end

  cbar_named_barriers #(`CBAR_CONFIG) u_named_barriers (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .command_i(command),
    .occupied_i(occupied[step.slot]), .live_i(live_warps), .warp_exits_i(warp_exits),
    .arrives_i(arrives), .arrival_i(arrival), .refused_o(refused),
    .wake_o(named_wake), .exception_o(named_exception), .follow_up_o(named_follow_up), .waiting_o(named_wait),
    .open_o(open), .reply_valid_o(named_reply_valid), .reply_o(named_reply_o), .saved_o(named_saved),
    .late_result_o(late_result), .late_arrived_twice_o(late_arrived_twice), .late_saved_o(late_saved),
    .parity_error_o(named_error), .late_parity_error_o(late_error)
  );

  cbar_cluster_barrier #(`CBAR_CONFIG) u_cluster_barrier (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .rank_i(placement.rank),
    .occupied_i(occupied[step.slot]), .op_lanes_i(op.lanes), .command_i(command), .message_i(message),
    .live_i(live_warps), .warp_exits_i(warp_exits), .arrives_i(arrives), .arrival_opcode_i(arrival.opcode),
    .wake_o(cluster_wake), .report_o(report), .phase_o(phase), .owes_wait_o(owes_wait), .rounds_o(rounds), .begun_o,
    .arrived_o(arrived), .cluster_wait_o(cluster_wait), .group_wait_o(group_wait), .saved_o(cluster_saved),
    .halts_i(halts || halted), .parity_error_o(cluster_error)
  );

  if (HasMbarriers) begin : g_mbarriers
    logic parks, phase_ends;

    cbar_mbarrier_engine #(`CBAR_CONFIG) u_mbarrier_engine (
      .clk_i, .rst_ni,
      .step_i(step), .warp_i(warp), .placement_i(placement), .op_i(op), .message_i(message),
      .live_i(live_warps), .warp_parked_i(|(parked & warp)),
      .executing_i(executing), .room_o(mbarrier_room), .due_o(mbarrier_due), .oldest_o(mbarrier_op),
      .done_i(mbarrier_done), .empty_o(mbarrier_empty),
      .memory_valid_o(memory_valid), .memory_ready_i, .memory_o, .word_valid_i, .word_i,
      .sends_o(sends_remote), .request_o(request), .parks_o(parks), .phase_ends_o(phase_ends),
      .wake_o(mbarrier_wake), .exception_o(mbarrier_exception)
    );

    cbar_parked_waits #(`CBAR_CONFIG) u_parked_waits (
      .clk_i, .rst_ni, .time_i,
      .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .command_i(command), .held_i(held),
      .request_i(mbarrier_op.request), .parks_i(parks), .phase_ends_i(phase_ends),
      .wake_o(parked_wake), .parked_o(parked), .to_scan_o(to_scan),
      .timer_valid_o(alarm_valid_o), .timer_o(alarm_o),
      .saved_o(parked_saved), .parity_error_o(parked_error)
    );
  end else begin : g_no_mbarriers
    logic unused;

    assign {mbarrier_room, mbarrier_empty} = '1;
    assign {mbarrier_due, mbarrier_op, mbarrier_wake, mbarrier_exception, memory_valid, memory_o, sends_remote} = '0;
    assign {request, parked_wake, parked, to_scan, alarm_valid_o, alarm_o, parked_saved, parked_error} = '0;
    assign unused = ^{time_i, memory_ready_i, word_valid_i, word_i, mbarrier_done};
  end

  /////////////
  // Outputs //
  /////////////

  cbar_outbox #(`CBAR_CONFIG) u_outbox (
    .clk_i, .rst_ni,
    .executing_i(executing), .room_o(up_room),
    .step_i(step), .placement_i(placement), .op_i(op), .report_i(report), .phase_i(phase),
    .sends_remote_i(sends_remote), .request_i(request), .unsent_i(unsent),
    .up_valid_o(up_valid), .up_ready_i, .up_o
  );

  // What the hardware was built without is a barrier that it does not have.
  assign refusal = step.action inside {DoRefuse, DoRefuseCommand} ? raise(FaultBadBarrierId) : '0;

  // Warnings take longer to find than faults, and so are kept off the path that freezes a slot.
  assign faults = gather_exception.raised || sync_exception.raised || refused || step.action == DoRefuse ||
                  (mbarrier_exception.raised && !is_warning(mbarrier_exception.kind));

  cbar_fault_report #(`CBAR_CONFIG) u_fault_report (
    .clk_i, .rst_ni,
    .exception_i(gather_exception | sync_exception | named_exception | mbarrier_exception | refusal),
    .step_i(step), .rank_i(placement.rank), .op_i(op), .arrival_i(arrival), .mbarrier_op_i(mbarrier_op),
    .arrived_twice_i(late_arrived_twice), .fault_valid_o(fault_valid), .fault_o
  );

  always_ff @(posedge clk_i) begin
    wake_q <= sync_wake | named_wake | cluster_wake | mbarrier_wake | parked_wake;
    if (!rst_ni) wake_q.warps <= '0;
    block_reply_valid_q <= HasSnapshots && rst_ni && step.action == DoProbe;
  end

  // No step executes in the cycle after a probe, so its rows still stand when the reply shows and need no copy.
  always_comb begin
    block_reply_o = '0;
    if (HasSnapshots && block_reply_valid_o && occupied[step.slot]) begin
      block_reply_o = '{
        occupied: 1'b1, frozen: frozen[step.slot], phase: rounds[0], rounds: rounds, open: open, place: placement,
        live: live_warps, gathering: gathering & block, arrived: arrived & block, cluster_wait: cluster_wait & block,
        group_wait: group_wait & block, parked: parked & block
      };
    end
  end

  always_comb begin
    wake_o         = halted ? '0 : wake_q;
    wake_o.result |= late_result;
    event_o        = slot_event;
    event_o.data  |= late_saved;
  end

  assign waiting_o = (gathering | syncing | named_wait | cluster_wait | group_wait) & ~held;
  assign idle_o    = inbox_empty && sequencer_idle && mbarrier_empty && !up_valid;

  // All that a step does shows in a later cycle, so a step that met a parity error can still be silenced.
  assign halts  = placement_error || live_error || gather_error || sync_error || named_error || cluster_error ||
                  parked_error;
  assign halted = HasParity && (halted_q || late_error);

  always_ff @(posedge clk_i) halted_q <= HasParity && rst_ni && (halts || halted);

  assign wake_valid_o        = wake_o.warps != '0;
  assign event_valid_o       = event_valid && !halted;
  assign fault_valid_o       = fault_valid && !halted;
  assign memory_valid_o      = memory_valid && !halted;
  assign up_valid_o          = up_valid && !halted;
  assign block_reply_valid_o = block_reply_valid_q && !halted;
  assign named_reply_valid_o = named_reply_valid && !halted;
`ifdef CBAR_EXTENDED_PORTS
  assign parity_error_o      = halted;
`endif

  cbar_size_check #(`CBAR_CONFIG) u_size_check ();

`ifndef SYNTHESIS
  cbar_unit_checker #(`CBAR_CONFIG) u_checker (
    .clk_i, .rst_ni,
    .issued_i(issue_valid_i && issue_ready_o), .issue_i, .wake_i(wake_o),
    .commanded_i(command_valid_i && command_ready_o && (HasContexts || !needs_contexts(command_i.kind))),
    .command_i, .event_valid_i(event_valid_o), .event_i(event_o),
    .read_taken_i(memory_valid_o && memory_ready_i && !memory_o.write), .word_valid_i,
    .probe_valid_i(HasSnapshots && probe_valid_i), .probe_i, .block_reply_valid_i(block_reply_valid_o)
  );
`endif
endmodule
