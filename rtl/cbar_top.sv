// The barrier hardware of up to 16 SMs: a unit for each, their interconnect and the registers. The units and the
// interconnect each have a clock gate. SM s has element s of each array.
// docs/integration.md says how to put this into a design.
module cbar_top import cbar_pkg::*; #(
  parameter int          Sms            = 4,     // SMs: 1 to 16.
  parameter logic [63:0] UpStages       = '0,    // Register stages from each unit: a hex digit each, SM 0 lowest.
  parameter logic [63:0] DownStages     = '0,    // Those to each unit.
  parameter bit          PrivilegedOnly = 1'b0,  // An APB transfer that is not privileged is an error.
  parameter bit          SecureOnly     = 1'b0,  // So is one that is not secure.
  `include "cbar_config.svh"
) (
  input  logic                    clk_i,                 // Everything acts on its rising edge.
  input  logic                    rst_ni,                // Synchronous. Hold it low for two cycles.
  input  logic                    clock_gating_i,        // Low keeps every clock running.
`ifdef CBAR_EXTENDED_PORTS
  input  logic                    test_enable_i,         // Opens every clock gate, for scan.
  input  logic [2:0]              pprot_i,               // PPROT.
  output logic                    parity_error_o,        // A part has found a flipped bit, and is halted until reset.
`endif
  input  cycle_t                  time_i,                // Counts the cycles of clk_i.

  // Warp schedulers.
  input  logic [Sms-1:0]          issue_valid_i,         // A warp offers an operation.
  output logic [Sms-1:0]          issue_ready_o,         // The issue queue can take it.
  input  operation_t [Sms-1:0]    issue_i,               // The operation.
  output logic [Sms-1:0]          wake_valid_o,          // Lanes may go on. It cannot be held up.
  output wake_t [Sms-1:0]         wake_o,                // Which, and their result.

  // Dispatcher.
  input  logic [Sms-1:0]          command_valid_i,       // The dispatcher offers a command.
  output logic [Sms-1:0]          command_ready_o,       // The command queue can take it.
  input  command_t [Sms-1:0]      command_i,             // The command.
  output logic [Sms-1:0]          event_valid_o,         // A command has had its effect. It cannot be held up.
  output event_t [Sms-1:0]        event_o,               // Which effect, and for which slot.
  output logic [Sms-1:0]          fault_valid_o,         // A step had a fault or a warning. It cannot be held up.
  output fault_t [Sms-1:0]        fault_o,               // Its kind and its cause.

  // Shared memory.
  output logic [Sms-1:0]          memory_valid_o,        // A request for shared memory.
  input  logic [Sms-1:0]          memory_ready_i,        // Memory takes it.
  output word_request_t [Sms-1:0] memory_o,              // A read or a write of one word.
  input  logic [Sms-1:0]          word_valid_i,          // Memory answers the oldest read.
  input  word_t [Sms-1:0]         word_i,                // The word that it read.

  // APB, and the interrupt.
  input  logic                    psel_i,                // PSEL.
  input  logic                    penable_i,             // PENABLE.
  input  logic                    pwrite_i,              // PWRITE.
  input  logic [3:0]              pstrb_i,               // PSTRB. A write must have all four.
  input  logic [11:0]             paddr_i,               // PADDR.
  input  logic [31:0]             pwdata_i,              // PWDATA.
  output logic                    pready_o,              // PREADY, after one wait state.
  output logic                    pslverr_o,             // PSLVERR.
  output logic [31:0]             prdata_o,              // PRDATA.
  output logic                    interrupt_o,           // High while an enabled interrupt is pending.

  // For verification: back-pressure on each link, and what each unit does.
  input  logic [Sms-1:0]          stall_up_i,            // Holds up a unit's up link.
  input  logic [Sms-1:0]          stall_down_i,          // Holds up its down link.
  output warps_t [Sms-1:0]        waiting_o,             // Warps with lanes that wait at a barrier or in a warp sync.
  output logic [Sms-1:0]          commit_valid_o,        // A step executed in the cycle before.
  output commit_t [Sms-1:0]       commit_o,              // Its kind and its slot.

  // While all is idle, clk_i itself may stop until an input is valid or the time reaches a valid alarm.
  output logic [Sms-1:0]          idle_o,                // A unit has nothing to do.
  output logic [Sms-1:0]          alarm_valid_o,         // It has a time-out pending.
  output cycle_t [Sms-1:0]        alarm_o,               // The time of the earliest.
  output logic                    shared_idle_o,         // The interconnect and the registers.
  output logic                    shared_alarm_valid_o,  // The watchdog is running.
  output cycle_t                  shared_alarm_o         // Its deadline.
);
  // The units' ends of the links. Each valid and ready is as its driver shows it, before any stall.
  logic [Sms-1:0]   up_valid, up_ready, down_valid, down_ready;
  up_t [Sms-1:0]    up;
  slots_t [Sms-1:0] down_slots, begun;
  down_t [Sms-1:0]  down;

  // The interconnect's ends.
  logic [Sms-1:0]   far_up_valid, far_up_ready, far_down_valid, far_down_ready, link_idle;
  up_t [Sms-1:0]    far_up;
  slots_t [Sms-1:0] far_down_slots, far_begun;
  down_t            far_down;

  logic [Sms-1:0] unit_error;
  logic [2:0]     protection;
  logic           interconnect_error;

`ifdef CBAR_EXTENDED_PORTS
  assign protection     = pprot_i;
  assign parity_error_o = unit_error != '0 || interconnect_error;
`else
  assign {protection, unit_error, interconnect_error} = '0;

  if (PrivilegedOnly || SecureOnly) begin : g_illegal_protection
    $error("PrivilegedOnly and SecureOnly need the ports that the macro CBAR_EXTENDED_PORTS adds");
  end
`endif

  // The registers' probes.
  logic [Sms-1:0]         probe_valid, block_reply_valid, named_reply_valid, operation_commits;
  block_reply_t [Sms-1:0] block_reply;
  named_reply_t [Sms-1:0] named_reply;
  slot_t                  probe_slot;
  cluster_t               probe_cluster;
  cluster_reply_t         cluster_reply;

  // The registers' command, which gives way to the dispatcher's.
  logic [Sms-1:0] control_valid;
  command_t       control;

  logic cluster_probe_valid, cluster_reply_valid, interconnect_clk, interconnect_idle, registers_idle, all_clocks_run;

  assign all_clocks_run = !clock_gating_i || !rst_ni;
  assign shared_idle_o  = interconnect_idle && link_idle == '1 && registers_idle;

  for (genvar s = 0; s < Sms; s++) begin : g_sm
    logic unit_clk, command_valid, has_input, expires;

    assign command_valid = command_valid_i[s] || control_valid[s];
    assign has_input     = issue_valid_i[s] || command_valid || down_valid[s] || probe_valid[s];
    assign expires       = alarm_valid_o[s] && reached(time_i, alarm_o[s]);

    cbar_clock_gate u_clock_gate (
`ifdef CBAR_EXTENDED_PORTS
      .test_enable_i,
`endif
      .clk_i, .enable_i(all_clocks_run || !idle_o[s] || has_input || expires), .clk_o(unit_clk)
    );

    cbar_unit #(`CBAR_CONFIG) u_unit (
      .clk_i              (unit_clk),
      .rst_ni,
      .time_i,
      .issue_valid_i      (issue_valid_i[s]),
      .issue_ready_o      (issue_ready_o[s]),
      .issue_i            (issue_i[s]),
      .wake_valid_o       (wake_valid_o[s]),
      .wake_o             (wake_o[s]),
      .command_valid_i    (command_valid),
      .command_ready_o    (command_ready_o[s]),
      .command_i          (command_valid_i[s] ? command_i[s] : control),
      .event_valid_o      (event_valid_o[s]),
      .event_o            (event_o[s]),
      .fault_valid_o      (fault_valid_o[s]),
      .fault_o            (fault_o[s]),
      .memory_valid_o     (memory_valid_o[s]),
      .memory_ready_i     (memory_ready_i[s]),
      .memory_o           (memory_o[s]),
      .word_valid_i       (word_valid_i[s]),
      .word_i             (word_i[s]),
      .up_valid_o         (up_valid[s]),
      .up_ready_i         (up_ready[s] && !stall_up_i[s]),
      .up_o               (up[s]),
      .down_valid_i       (down_valid[s] && !stall_down_i[s]),
      .down_ready_o       (down_ready[s]),
      .down_slots_i       (down_slots[s]),
      .down_i             (down[s]),
      .begun_o            (begun[s]),
      .probe_valid_i      (probe_valid[s]),
      .probe_i            (probe_slot),
      .block_reply_valid_o(block_reply_valid[s]),
      .block_reply_o      (block_reply[s]),
      .named_reply_valid_o(named_reply_valid[s]),
      .named_reply_o      (named_reply[s]),
      .waiting_o          (waiting_o[s]),
      .commit_valid_o     (commit_valid_o[s]),
      .commit_o           (commit_o[s]),
`ifdef CBAR_EXTENDED_PORTS
      .parity_error_o     (unit_error[s]),
`endif
      .idle_o             (idle_o[s]),
      .alarm_valid_o      (alarm_valid_o[s]),
      .alarm_o            (alarm_o[s])
    );

    cbar_link #(.UpStages(int'(UpStages[s*4+:4])), .DownStages(int'(DownStages[s*4+:4])), `CBAR_CONFIG) u_link (
      .clk_i, .rst_ni,
      .up_valid_i(up_valid[s] && !stall_up_i[s]), .up_ready_o(up_ready[s]), .up_i(up[s]), .begun_i(begun[s]),
      .down_valid_o(down_valid[s]), .down_ready_i(down_ready[s] && !stall_down_i[s]),
      .down_slots_o(down_slots[s]), .down_o(down[s]),
      .up_valid_o(far_up_valid[s]), .up_ready_i(far_up_ready[s]), .up_o(far_up[s]), .begun_o(far_begun[s]),
      .down_valid_i(far_down_valid[s]), .down_ready_o(far_down_ready[s]),
      .down_slots_i(far_down_slots[s]), .down_i(far_down),
      .idle_o(link_idle[s])
    );

    assign operation_commits[s] = commit_valid_o[s] && commit_o[s].step == StepOperation;
  end

  cbar_clock_gate u_interconnect_clock_gate (
`ifdef CBAR_EXTENDED_PORTS
    .test_enable_i,
`endif
    .clk_i,
    .enable_i(all_clocks_run || !interconnect_idle || far_up_valid != '0 || cluster_probe_valid),
    .clk_o   (interconnect_clk)
  );

  cbar_interconnect #(.Links(Sms), `CBAR_CONFIG) u_interconnect (
    .clk_i                (interconnect_clk),
    .rst_ni,
    .up_valid_i           (far_up_valid),
    .up_ready_o           (far_up_ready),
    .up_i                 (far_up),
    .down_valid_o         (far_down_valid),
    .down_ready_i         (far_down_ready),
    .down_slots_o         (far_down_slots),
    .down_o               (far_down),
    .begun_i              (far_begun),
`ifdef CBAR_EXTENDED_PORTS
    .parity_error_o       (interconnect_error),
`endif
    .probe_valid_i        (cluster_probe_valid),
    .probe_i              (probe_cluster),
    .cluster_reply_valid_o(cluster_reply_valid),
    .cluster_reply_o      (cluster_reply),
    .idle_o               (interconnect_idle)
  );

  cbar_registers #(.Sms(Sms), .PrivilegedOnly(PrivilegedOnly), .SecureOnly(SecureOnly), `CBAR_CONFIG) u_registers (
    .clk_i, .rst_ni, .time_i,
    .psel_i, .penable_i, .pwrite_i, .pstrb_i, .paddr_i, .pwdata_i, .pready_o, .pslverr_o, .prdata_o, .interrupt_o,
    .pprot_i              (protection),
    .unit_error_i         (unit_error),
    .interconnect_error_i (interconnect_error),
    .operation_i          (operation_commits),
    .wake_i               (wake_valid_o),
    .message_i            (up_valid & up_ready & ~stall_up_i),
    .fault_valid_i        (fault_valid_o),
    .fault_i              (fault_o),
    .waiting_i            (waiting_o),
    .probe_valid_o        (probe_valid),
    .probe_slot_o         (probe_slot),
    .block_valid_i        (block_reply_valid),
    .block_reply_i        (block_reply),
    .named_valid_i        (named_reply_valid),
    .named_reply_i        (named_reply),
    .cluster_probe_valid_o(cluster_probe_valid),
    .cluster_probe_o      (probe_cluster),
    .cluster_valid_i      (cluster_reply_valid),
    .cluster_reply_i      (cluster_reply),
    .command_valid_o      (control_valid),
    .command_ready_i      (command_ready_o & ~command_valid_i),
    .command_o            (control),
    .event_valid_i        (event_valid_o),
    .event_i              (event_o),
    .idle_o               (registers_idle),
    .timer_valid_o        (shared_alarm_valid_o),
    .timer_o              (shared_alarm_o)
  );
endmodule
