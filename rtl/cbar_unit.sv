// The barrier unit of one SM. docs/interfaces.md describes its ports, and docs/cycles.md its behaviour in each cycle.
//
// The sequencer selects one step a cycle. In the next, every part sees that step, and those that it concerns act. A
// part's wake, verdict and follow-up are zero unless it has one, and its share of a context word is zero outside its
// own bits, so the unit merges them with OR. No output depends on an input of the same cycle.
module cbar_unit (
  input  logic                    clk_i,
  input  logic                    rst_ni,           // Synchronous.
  input  cbar_pkg::cycle_t        time_i,           // From a counter whose clock is not gated.

  // Warp schedulers.
  input  logic                    issue_valid_i,
  output logic                    issue_ready_o,
  input  cbar_pkg::operation_t    issue_i,
  output logic                    wake_valid_o,
  output cbar_pkg::wake_t         wake_o,

  // Dispatcher.
  input  logic                    command_valid_i,
  output logic                    command_ready_o,
  input  cbar_pkg::command_t      command_i,
  output logic                    event_valid_o,
  output cbar_pkg::event_t        event_o,
  output logic                    fault_valid_o,
  output cbar_pkg::fault_t        fault_o,

  // Shared memory.
  output logic                    memory_valid_o,
  input  logic                    memory_ready_i,
  output cbar_pkg::word_request_t memory_o,
  input  logic                    word_valid_i,
  input  cbar_pkg::word_t         word_i,

  // Interconnect.
  output logic                    up_valid_o,
  input  logic                    up_ready_i,
  output cbar_pkg::up_t           up_o,
  input  logic                    down_valid_i,
  output logic                    down_ready_o,
  input  cbar_pkg::slots_t        down_slots_i,
  input  cbar_pkg::down_t         down_i,
  output cbar_pkg::slots_t        begun_o,

  // Registers and checkers.
  input  logic                    probe_valid_i,
  input  cbar_pkg::slot_t         probe_i,
  output logic                    block_reply_valid_o,
  output cbar_pkg::block_reply_t  block_reply_o,
  output logic                    named_reply_valid_o,
  output cbar_pkg::named_reply_t  named_reply_o,
  output cbar_pkg::warps_t        waiting_o,
  output logic                    commit_valid_o,
  output cbar_pkg::commit_t       commit_o,

  // While it is idle, the clock may stop until an input is valid or the time reaches a valid alarm.
  output logic                    idle_o,
  output logic                    alarm_valid_o,
  output cbar_pkg::cycle_t        alarm_o
);
  // The step that is being selected, and the one that is executing, with its operands.
  cbar_pkg::step_t        offer, next, step;
  cbar_pkg::step_e        offer_kind;
  cbar_pkg::place_t       offer_place, place;
  cbar_pkg::warps_t       warp, block;
  cbar_pkg::operation_t   op;
  cbar_pkg::command_t     command;
  cbar_pkg::down_t        message;
  cbar_pkg::mbarrier_op_t mbarrier_op;
  logic take_offer, executing, inbox_empty, sequencer_idle, up_room;
  logic mbarrier_room, mbarrier_due, mbarrier_done, mbarrier_empty;

  // What the parts know.
  cbar_pkg::slots_t    occupied, frozen, aborted, unsent;
  cbar_pkg::warps_t    held, live_warps, gathering, syncing, named_wait, arrived, cluster_wait, group_wait;
  cbar_pkg::warps_t    parked, visits;
  cbar_pkg::lanes_t    live_lanes;
  cbar_pkg::barriers_t open;
  logic [15:0]         rounds;
  logic                owes_wait, phase;

  // What they make of the step.
  cbar_pkg::gather_t    arrival;
  cbar_pkg::report_t    report;
  cbar_pkg::wake_t      sync_wake, named_wake, cluster_wake, mbarrier_wake, parked_wake;
  cbar_pkg::verdict_t   gather_verdict, sync_verdict, named_verdict, mbarrier_verdict;
  cbar_pkg::follow_up_t gather_follow_up, sync_follow_up, named_follow_up;
  cbar_pkg::word_t      live_saved, gather_saved, sync_saved, named_saved, cluster_saved, parked_saved;
  logic warp_exits, arrives, refused, sends_remote, parks, phase_ends, faults, freezing;

  assign block = place.warps;

  ////////////
  // Select //
  ////////////

  cbar_inbox u_inbox (
    .clk_i, .rst_ni,
    .issue_valid_i, .issue_ready_o, .issue_i,
    .command_valid_i, .command_ready_o, .command_i,
    .down_valid_i, .down_ready_o, .down_slots_i, .down_i,
    .up_room_i(up_room), .mbarrier_room_i(mbarrier_room), .settled_i(mbarrier_empty && !executing),
    .offer_o(offer), .offer_kind_o(offer_kind), .offer_place_o(offer_place), .take_i(take_offer),
    .op_o(op), .command_o(command), .message_o(message), .empty_o(inbox_empty)
  );

  cbar_sequencer u_sequencer (
    .clk_i, .rst_ni,
    .follow_up_i(gather_follow_up | sync_follow_up | named_follow_up),
    .probe_valid_i, .probe_i,
    .mbarrier_due_i(mbarrier_due), .mbarrier_op_i(mbarrier_op), .visits_i(visits),
    .unsent_i(unsent), .up_room_i(up_room),
    .offer_i(offer), .offer_kind_i(offer_kind), .take_offer_o(take_offer),
    .frozen_i(frozen), .freezing_i(freezing), .aborted_i(aborted),
    .next_o(next), .step_o(step), .warp_o(warp), .executing_o(executing), .mbarrier_done_o(mbarrier_done),
    .commit_valid_o, .commit_o, .idle_o(sequencer_idle)
  );

  /////////////
  // Execute //
  /////////////

  cbar_context_port u_context_port (
    .clk_i, .rst_ni,
    .next_i(next), .next_place_i(offer_place), .step_i(step), .faults_i(faults),
    .saved_i(live_saved | gather_saved | sync_saved | named_saved | cluster_saved | parked_saved),
    .place_o(place), .occupied_o(occupied), .frozen_o(frozen), .freezing_o(freezing), .aborted_o(aborted),
    .unsent_o(unsent), .held_o(held), .event_valid_o, .event_o
  );

  cbar_live_lanes u_live_lanes (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .op_lanes_i(op.lanes), .command_i(command),
    .lanes_o(live_lanes), .warps_o(live_warps), .warp_exits_o(warp_exits), .saved_o(live_saved)
  );

  cbar_lane_gather u_lane_gather (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .op_i(op), .command_i(command),
    .live_i(live_lanes), .owes_wait_i(owes_wait),
    .arrives_o(arrives), .arrival_o(arrival), .refused_i(refused),
    .verdict_o(gather_verdict), .follow_up_o(gather_follow_up), .gathering_o(gathering), .saved_o(gather_saved)
  );

  cbar_warp_sync u_warp_sync (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .op_i(op), .command_i(command), .live_i(live_lanes),
    .wake_o(sync_wake), .verdict_o(sync_verdict), .follow_up_o(sync_follow_up), .syncing_o(syncing),
    .saved_o(sync_saved)
  );

  cbar_named_barriers u_named_barriers (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .command_i(command),
    .occupied_i(occupied[step.slot]), .live_i(live_warps), .warp_exits_i(warp_exits),
    .arrives_i(arrives), .arrival_i(arrival), .refused_o(refused),
    .wake_o(named_wake), .verdict_o(named_verdict), .follow_up_o(named_follow_up), .waiting_o(named_wait),
    .open_o(open), .reply_valid_o(named_reply_valid_o), .reply_o(named_reply_o), .saved_o(named_saved)
  );

  cbar_cluster_barrier u_cluster_barrier (
    .clk_i, .rst_ni,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .rank_i(place.rank),
    .op_lanes_i(op.lanes), .command_i(command), .message_i(message),
    .live_i(live_warps), .warp_exits_i(warp_exits), .arrives_i(arrives), .arrival_opcode_i(arrival.opcode),
    .wake_o(cluster_wake), .report_o(report), .phase_o(phase), .owes_wait_o(owes_wait), .rounds_o(rounds), .begun_o,
    .arrived_o(arrived), .cluster_wait_o(cluster_wait), .group_wait_o(group_wait), .saved_o(cluster_saved)
  );

  cbar_mbarrier_engine u_mbarrier_engine (
    .clk_i, .rst_ni,
    .step_i(step), .warp_i(warp), .place_i(place), .op_i(op), .message_i(message),
    .live_i(live_warps), .warp_parked_i(parked[step.warp]),
    .executing_i(executing), .room_o(mbarrier_room), .due_o(mbarrier_due), .oldest_o(mbarrier_op),
    .done_i(mbarrier_done), .empty_o(mbarrier_empty),
    .memory_valid_o, .memory_ready_i, .memory_o, .word_valid_i, .word_i,
    .sends_o(sends_remote), .parks_o(parks), .phase_ends_o(phase_ends),
    .wake_o(mbarrier_wake), .verdict_o(mbarrier_verdict)
  );

  cbar_parked_waits u_parked_waits (
    .clk_i, .rst_ni, .time_i,
    .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .command_i(command), .held_i(held),
    .errand_i(mbarrier_op.errand), .parks_i(parks), .phase_ends_i(phase_ends),
    .wake_o(parked_wake), .parked_o(parked), .visits_o(visits), .alarm_valid_o, .alarm_o, .saved_o(parked_saved)
  );

  /////////////
  // Outputs //
  /////////////

  cbar_outbox u_outbox (
    .clk_i, .rst_ni,
    .executing_i(executing), .room_o(up_room),
    .step_i(step), .place_i(place), .op_i(op), .report_i(report), .phase_i(phase), .sends_remote_i(sends_remote),
    .unsent_i(unsent),
    .up_valid_o, .up_ready_i, .up_o
  );

  // Warnings take longer to find than faults, and so are kept off the path that freezes a slot.
  assign faults = gather_verdict.raised || sync_verdict.raised || refused ||
                  (mbarrier_verdict.raised && !cbar_pkg::is_warning(mbarrier_verdict.kind));

  cbar_fault_report u_fault_report (
    .clk_i, .rst_ni,
    .verdict_i(gather_verdict | sync_verdict | named_verdict | mbarrier_verdict),
    .step_i(step), .rank_i(place.rank), .op_i(op), .arrival_i(arrival), .mbarrier_op_i(mbarrier_op),
    .fault_valid_o, .fault_o
  );

  always_ff @(posedge clk_i) begin
    wake_o              <= rst_ni ? sync_wake | named_wake | cluster_wake | mbarrier_wake | parked_wake : '0;
    block_reply_valid_o <= rst_ni && step.action == cbar_pkg::DoProbe;
  end

  // No step executes in the cycle after a probe, so its rows still stand when the reply shows and need no copy.
  always_comb begin
    block_reply_o = '0;
    if (block_reply_valid_o && occupied[step.slot]) begin
      block_reply_o = {1'b1, frozen[step.slot], rounds[0], rounds, open, place, live_warps, gathering & block,
                       arrived & block, cluster_wait & block, group_wait & block, parked & block};
    end
  end

  assign wake_valid_o = wake_o.warps != '0;
  assign waiting_o    = (gathering | syncing | named_wait | cluster_wait | group_wait) & ~held;
  assign idle_o       = inbox_empty && sequencer_idle && mbarrier_empty && !up_valid_o;

  if (cbar_pkg::Lanes != 1 << cbar_pkg::LaneW || cbar_pkg::Lanes < 2 || cbar_pkg::Lanes > 64) begin : g_illegal_lanes
    $error("CBAR_LANES must be a power of two, up to 64");
  end
  if (cbar_pkg::Warps < 2 || cbar_pkg::Warps > 64) begin : g_illegal_warps
    $error("CBAR_WARPS must be 2 to 64");
  end
  if (cbar_pkg::BlockWarps < 2 || cbar_pkg::BlockWarps > 64) begin : g_illegal_block_warps
    $error("CBAR_BLOCK_WARPS must be 2 to 64");
  end
  if (cbar_pkg::Slots < 2 || cbar_pkg::Slots > 32) begin : g_illegal_slots
    $error("CBAR_SLOTS must be 2 to 32");
  end

`ifndef SYNTHESIS
  cbar_unit_checker u_checker (
    .clk_i, .rst_ni,
    .issued_i(issue_valid_i && issue_ready_o), .issue_i, .wake_i(wake_o),
    .commanded_i(command_valid_i && command_ready_o), .command_i, .event_valid_i(event_valid_o), .event_i(event_o),
    .read_taken_i(memory_valid_o && memory_ready_i && !memory_o.write), .word_valid_i,
    .probe_valid_i, .probe_i, .block_reply_valid_i(block_reply_valid_o)
  );
`endif
endmodule
