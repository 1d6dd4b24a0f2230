// The register block: listens to the units, takes snapshots, and raises the interrupt. docs/registers.md lists the
// registers. Each vector has SM 0 lowest, and every output comes from flip-flops alone.
module cbar_registers import cbar_pkg::*, cbar_registers_pkg::*; #(
  parameter int Sms            = 4,     // SMs: 1 to 16.
  parameter bit PrivilegedOnly = 1'b0,  // A transfer that is not privileged is an error.
  parameter bit SecureOnly     = 1'b0,  // So is one that is not secure.
  `include "cbar_config.svh"
) (
  input  logic                   clk_i,                  // Everything acts on its rising edge.
  input  logic                   rst_ni,                 // Synchronous, active low.
  input  cycle_t                 time_i,                 // The cycle number, from a counter whose clock is not gated.

  // APB, with one wait state.
  input  logic                   psel_i,                 // PSEL.
  input  logic                   penable_i,              // PENABLE.
  input  logic                   pwrite_i,               // PWRITE.
  input  logic [3:0]             pstrb_i,                // PSTRB. A write must have all four.
  input  logic [2:0]             pprot_i,                // PPROT.
  input  logic [11:0]            paddr_i,                // PADDR.
  input  logic [31:0]            pwdata_i,               // PWDATA.
  output logic                   pready_o,               // PREADY, after one wait state.
  output logic                   pslverr_o,              // PSLVERR.
  output logic [31:0]            prdata_o,               // PRDATA.
  output logic                   interrupt_o,            // High while an enabled interrupt is pending.

  // What the units show.
  input  logic [Sms-1:0]         operation_i,            // An operation commits.
  input  logic [Sms-1:0]         wake_i,                 // A unit wakes lanes.
  input  logic [Sms-1:0]         message_i,              // The interconnect takes a message.
  input  logic [Sms-1:0]         fault_valid_i,          // A unit reports a fault or a warning.
  input  fault_t [Sms-1:0]       fault_i,                // The fault or warning.
  input  warps_t [Sms-1:0]       waiting_i,              // The warps that wait.
  input  logic [Sms-1:0]         unit_error_i,           // A unit is halted by a parity error.
  input  logic                   interconnect_error_i,   // The interconnect is.

  // Probes of the units, and their replies.
  output logic [Sms-1:0]         probe_valid_o,          // Asks a unit for a snapshot.
  output slot_t                  probe_slot_o,           // Of which slot.
  input  logic [Sms-1:0]         block_valid_i,          // A unit's first reply.
  input  block_reply_t [Sms-1:0] block_reply_i,          // The block's state, and otherwise zero.
  input  logic [Sms-1:0]         named_valid_i,          // A reply for an open named barrier.
  input  named_reply_t [Sms-1:0] named_reply_i,          // That barrier's state.

  // Probes of the interconnect, and its replies.
  output logic                   cluster_probe_valid_o,  // Asks the interconnect for a snapshot.
  output cluster_t               cluster_probe_o,        // Of which cluster.
  input  logic                   cluster_valid_i,        // Its reply.
  input  cluster_reply_t         cluster_reply_i,        // The cluster's state.

  // Commands for the units, and their events.
  output logic [Sms-1:0]         command_valid_o,        // Offers a unit a command.
  input  logic [Sms-1:0]         command_ready_i,        // It would take it.
  output command_t               command_o,              // The command.
  input  logic [Sms-1:0]         event_valid_i,          // A unit reports an event.
  input  event_t [Sms-1:0]       event_i,                // The event.

  // While this block and all units are idle, the clock may stop until `psel_i` or a valid timer is reached.
  output logic                   idle_o,                 // No transfer, snapshot or command is under way.
  output logic                   timer_valid_o,          // The watchdog is running.
  output cycle_t                 timer_o                 // Its deadline.
);
  status_t  status;
  control_t control;

  cbar_registers_apb u_apb (
    .clk_i, .rst_ni,
    .psel_i, .penable_i, .pwrite_i, .pstrb_i, .paddr_i, .pwdata_i, .pready_o, .pslverr_o, .prdata_o,
    .permitted_i((pprot_i[0] || !PrivilegedOnly) && (!pprot_i[1] || !SecureOnly)),
    .status_i (status),
    .control_o(control)
  );

  assign status.device_sizes_sms       = 5'(Sms);
  assign status.device_sizes_slots     = 6'(Slots);
  assign status.unit_sizes_lanes       = 7'(Lanes);
  assign status.unit_sizes_warps       = 7'(Warps);
  assign status.unit_sizes_block_warps = 7'(BlockWarps);

  assign status.built_in_mbarriers  = HasMbarriers;
  assign status.built_in_warp_sync  = HasWarpSync;
  assign status.built_in_groups     = HasGroups;
  assign status.built_in_contexts   = HasContexts;
  assign status.built_in_snapshots  = HasSnapshots;
  assign status.built_in_sync_masks = 7'(SyncMasks);

  assign status.parity_errors_sms          = 16'(unit_error_i);
  assign status.parity_errors_interconnect = interconnect_error_i;

  ////////////
  // Faults //
  ////////////

  logic [Sms-1:0] faults, warnings;
  fault_t         fault;

  cbar_registers_faults #(.Sms(Sms), `CBAR_CONFIG) u_faults (
    .clk_i, .rst_ni, .time_i,
    .valid_i     (fault_valid_i),
    .fault_i,
    .hold_i      (control.fault_status_valid),
    .faults_o    (faults),
    .warnings_o  (warnings),
    .latches_o   (status.set_fault_status_valid),
    .loses_o     (status.set_fault_status_more),
    .first_o     (fault),
    .first_sm_o  (status.fault_sm),
    .first_time_o(status.fault_time)
  );

  assign status.fault_kind   = 5'(fault.kind);
  assign status.fault_slot   = 5'(fault.slot);
  assign status.fault_origin = 4'(fault.origin);
  assign status.fault_warp   = 6'(fault.warp);
  assign status.fault_tag    = fault.tag;
  assign status.fault_lanes  = 64'(fault.lanes);

  //////////////
  // Watchdog //
  //////////////

  logic bark;

  cbar_registers_watchdog #(.Sms(Sms), `CBAR_CONFIG) u_watchdog (
    .clk_i, .rst_ni, .time_i,
    .enable_i(|control.watchdog_period && !control.watchdog_period_written && !control.watchdog_status_barked),
    .period_i(control.watchdog_period),
    .waiting_i,
    .bark_o  (bark),
    .sm_o    (status.watchdog_place_sm),
    .warp_o  (status.watchdog_place_warp),
    .timer_valid_o, .timer_o
  );

  assign status.set_watchdog_status_barked = bark;

  //////////////
  // Counters //
  //////////////

  localparam int Counters = 5;

  logic [Counters-1:0][Sms-1:0] events;
  logic [Counters-1:0][31:0]    counts;

  assign events = {operation_i, wake_i, message_i, faults, warnings};
  assign {status.count_operations, status.count_wakes, status.count_messages, status.count_faults,
          status.count_warnings} = counts;

  for (genvar c = 0; c < Counters; c++) begin : g_counter
    cbar_registers_counter #(.Sms(Sms)) u_counter (
      .clk_i, .rst_ni,
      .events_i(events[c]),
      .preset_i(control.count_preset_written),
      .value_i (control.count_preset),
      .count_o (counts[c])
    );
  end

  // Warps wait while the clock is stopped too, so this count comes from the time. While a warp waits, the flip-flops
  // hold the time less the count, which then stays the same.
  logic        any_waiting_q;
  logic [31:0] waited_q, waited_flipped;

  assign waited_flipped = time_i - waited_q;
  assign status.count_waiting = any_waiting_q ? waited_flipped : waited_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      any_waiting_q <= 1'b0;
      waited_q <= '0;
    end else if (control.count_preset_written) begin
      any_waiting_q <= |waiting_i;
      waited_q <= |waiting_i ? time_i - control.count_preset : control.count_preset;
    end else if (any_waiting_q != |waiting_i) begin
      any_waiting_q <= |waiting_i;
      waited_q <= waited_flipped;
    end
  end

  ///////////////
  // Snapshots //
  ///////////////

  logic block_busy, cluster_busy, snapshot_ended;
  block_reply_t    block;
  cluster_reply_t  cluster;
  rank_slots_t     slots;
  logic [16*5-1:0] padded_slots;

  cbar_registers_snapshot #(.Sms(Sms), `CBAR_CONFIG) u_snapshot (
    .clk_i, .rst_ni,
    .sm_i             (control.select_sm),
    .slot_i           (control.select_slot),
    .cluster_i        (control.select_cluster),
    .block_request_i  (control.snapshot_block),
    .cluster_request_i(control.snapshot_cluster),
    .probe_valid_o, .probe_slot_o, .block_valid_i, .block_reply_i, .named_valid_i, .named_reply_i,
    .cluster_probe_valid_o, .cluster_probe_o, .cluster_valid_i, .cluster_reply_i,
    .block_busy_o     (block_busy),
    .cluster_busy_o   (cluster_busy),
    .ended_o          (snapshot_ended),
    .block_o          (block),
    .arrivals_o       (status.named_arrivals),
    .targets_o        (status.named_target),
    .waiters_o        (status.named_waiters),
    .cluster_o        (cluster)
  );

  assign slots = cluster.slots;
  always_comb begin
    padded_slots = '0;
    for (int rank = 0; rank < Ranks; rank++) begin
      padded_slots[rank*5+:SlotW] = slots[rank*SlotW+:SlotW];
    end
  end

  assign status.snapshot_busy_block      = block_busy;
  assign status.block_occupied           = block.occupied;
  assign status.block_frozen             = block.frozen;
  assign status.block_phase              = block.phase;
  assign status.block_rounds             = block.rounds;
  assign status.block_place_cluster      = 9'(block.place.cluster);
  assign status.block_place_rank         = 4'(block.place.rank);
  assign status.block_place_cluster_size = 5'(block.place.cluster_size);
  assign status.block_place_group_size   = 5'(block.place.group_size);
  assign status.block_open               = 16'(block.open);
  assign status.block_warps              = 64'(block.place.warps);
  assign status.block_live               = 64'(block.live);
  assign status.block_gathering          = 64'(block.gathering);
  assign status.block_arrived            = 64'(block.arrived);
  assign status.block_cluster_wait       = 64'(block.cluster_wait);
  assign status.block_group_wait         = 64'(block.group_wait);
  assign status.block_parked             = 64'(block.parked);

  assign status.snapshot_busy_cluster    = cluster_busy;
  assign status.cluster_valid            = cluster.valid;
  assign status.cluster_phase            = cluster.phase;
  assign status.cluster_size             = 5'(cluster.cluster_size);
  assign status.cluster_group_size       = 5'(cluster.group_size);
  assign status.cluster_members_joined   = 16'(cluster.joined);
  assign status.cluster_members_exited   = 16'(cluster.exited);
  assign status.cluster_arrived_cluster  = 16'(cluster.arrived);
  assign status.cluster_arrived_group    = 16'(cluster.group_arrived);
  assign status.cluster_groups_complete  = 16'(cluster.status);
  assign status.cluster_groups_begun     = 16'(cluster.status >> 16);
  assign status.cluster_exited_groups    = 16'(cluster.exited_groups);
  assign status.rank_slot                = padded_slots;
  assign status.rank_sm                  = 64'(cluster.links);

  /////////////
  // Control //
  /////////////

  command_e command_kind;

  cbar_registers_control #(.Sms(Sms), `CBAR_CONFIG) u_control (
    .clk_i, .rst_ni,
    .start_i   (control.control_command_written),
    .kind_i    (command_e'(control.control_command_kind)),
    .sm_i      (control.control_select_sm),
    .slot_i    (control.control_select_slot),
    .pending_o (status.control_status_pending),
    .awaiting_o(status.control_status_awaiting),
    .saved_o   (status.control_saved),
    .valid_o   (command_valid_o),
    .kind_o    (command_kind),
    .ready_i   (command_ready_i),
    .event_valid_i, .event_i
  );

  assign command_o = '{
    kind:  command_kind,
    slot:  SlotW'(control.control_select_slot),
    place: '{cluster:      ClusterW'(control.control_place_cluster),
             rank:         RankW'(control.control_place_rank),
             cluster_size: SizeW'(control.control_place_cluster_size),
             group_size:   SizeW'(control.control_place_group_size),
             warps:        Warps'(control.control_warps)},
    part:  part_e'(control.control_select_part),
    warp:  WarpW'(control.control_select_warp),
    item:  control.control_select_item,
    data:  control.control_data
  };

  ////////////////
  // Interrupts //
  ////////////////

  assign status.set_intr_state_fault    = control.intr_test_fault || |faults;
  assign status.set_intr_state_warning  = control.intr_test_warning || |warnings;
  assign status.set_intr_state_watchdog = control.intr_test_watchdog || bark;
  assign status.set_intr_state_snapshot = control.intr_test_snapshot || snapshot_ended;
  assign status.set_intr_state_parity   = control.intr_test_parity || |unit_error_i || interconnect_error_i;

  assign interrupt_o = control.intr_state_fault && control.intr_enable_fault ||
                       control.intr_state_warning && control.intr_enable_warning ||
                       control.intr_state_watchdog && control.intr_enable_watchdog ||
                       control.intr_state_snapshot && control.intr_enable_snapshot ||
                       control.intr_state_parity && control.intr_enable_parity;
  assign idle_o = !pready_o && !block_busy && !cluster_busy && !status.control_status_pending;

  // Only software reads `more`, smaller sizes leave the top bits of a command's fields over, and an instruction fetch
  // is like any other read.
  logic unused;
  assign unused = ^{control, pprot_i[2]};
endmodule
