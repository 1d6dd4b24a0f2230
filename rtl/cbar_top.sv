// The barrier hardware of up to 16 SMs: a unit for each, their interconnect and the registers. The units and the
// interconnect each have a clock gate. SM s has bit s, or the s-th field, of each vector; cbar_unit names the types.
// docs/integration.md says how to put this into a design.
module cbar_top #(
  parameter int Sms = 4
) (
  input  logic                                  clk_i,
  input  logic                                  rst_ni,           // Synchronous. Hold it low for two cycles.
  input  logic                                  clock_gating_i,   // Low keeps every clock running.
  input  cbar_pkg::cycle_t                      time_i,           // Counts the cycles of clk_i.

  // Warp schedulers.
  input  logic [Sms-1:0]                        issue_valid_i,
  output logic [Sms-1:0]                        issue_ready_o,
  input  logic [Sms*cbar_pkg::OperationW-1:0]   issue_i,
  output logic [Sms-1:0]                        wake_valid_o,
  output logic [Sms*cbar_pkg::WakeW-1:0]        wake_o,

  // Dispatcher.
  input  logic [Sms-1:0]                        command_valid_i,
  output logic [Sms-1:0]                        command_ready_o,
  input  logic [Sms*cbar_pkg::CommandW-1:0]     command_i,
  output logic [Sms-1:0]                        event_valid_o,
  output logic [Sms*cbar_pkg::EventW-1:0]       event_o,
  output logic [Sms-1:0]                        fault_valid_o,
  output logic [Sms*cbar_pkg::FaultW-1:0]       fault_o,

  // Shared memory.
  output logic [Sms-1:0]                        memory_valid_o,
  input  logic [Sms-1:0]                        memory_ready_i,
  output logic [Sms*cbar_pkg::WordRequestW-1:0] memory_o,
  input  logic [Sms-1:0]                        word_valid_i,
  input  logic [Sms*64-1:0]                     word_i,

  // APB, and the interrupt.
  input  logic                                  psel_i,
  input  logic                                  penable_i,
  input  logic                                  pwrite_i,
  input  logic [3:0]                            pstrb_i,
  input  logic [11:0]                           paddr_i,
  input  logic [31:0]                           pwdata_i,
  output logic                                  pready_o,
  output logic                                  pslverr_o,
  output logic [31:0]                           prdata_o,
  output logic                                  interrupt_o,

  // For verification: back-pressure on each link, and what each unit does.
  input  logic [Sms-1:0]                        stall_up_i,
  input  logic [Sms-1:0]                        stall_down_i,
  output logic [Sms*cbar_pkg::Warps-1:0]        waiting_o,
  output logic [Sms-1:0]                        commit_valid_o,
  output logic [Sms*cbar_pkg::CommitW-1:0]      commit_o,

  // While all is idle, clk_i itself may stop until an input is valid or the time reaches a valid alarm.
  output logic [Sms-1:0]                        idle_o,
  output logic [Sms-1:0]                        alarm_valid_o,
  output logic [Sms*32-1:0]                     alarm_o,
  output logic                                  shared_idle_o,    // The interconnect and the registers.
  output logic                                  shared_alarm_valid_o,
  output cbar_pkg::cycle_t                      shared_alarm_o
);
  localparam int Slots = cbar_pkg::Slots;

  // The links. Each valid and ready is as its driver shows it, before any stall.
  logic [Sms-1:0]               up_valid, up_ready, down_valid, down_ready;
  logic [Sms*cbar_pkg::UpW-1:0] up;
  logic [Sms*Slots-1:0]         down_slots, begun;
  cbar_pkg::down_t              down;

  // The registers' probes.
  logic [Sms-1:0]                       probe_valid, block_reply_valid, named_reply_valid, operation_commits;
  logic [Sms*cbar_pkg::BlockReplyW-1:0] block_reply;
  logic [Sms*cbar_pkg::NamedReplyW-1:0] named_reply;
  cbar_pkg::slot_t                      probe_slot;
  cbar_pkg::cluster_t                   probe_cluster;
  cbar_pkg::cluster_reply_t             cluster_reply;

  logic cluster_probe_valid, cluster_reply_valid, interconnect_clk, interconnect_idle, registers_idle, all_clocks_run;

  assign all_clocks_run = !clock_gating_i || !rst_ni;
  assign shared_idle_o  = interconnect_idle && registers_idle;

  for (genvar s = 0; s < Sms; s++) begin : g_sm
    logic unit_clk, has_input, rings;

    assign has_input = issue_valid_i[s] || command_valid_i[s] || down_valid[s] || probe_valid[s];
    assign rings     = alarm_valid_o[s] && cbar_pkg::reached(time_i, alarm_o[s*32+:32]);

    cbar_clock_gate u_clock_gate (
      .clk_i, .enable_i(all_clocks_run || !idle_o[s] || has_input || rings), .clk_o(unit_clk)
    );

    cbar_unit u_unit (
      .clk_i              (unit_clk),
      .rst_ni,
      .time_i,
      .issue_valid_i      (issue_valid_i[s]),
      .issue_ready_o      (issue_ready_o[s]),
      .issue_i            (issue_i[s*cbar_pkg::OperationW+:cbar_pkg::OperationW]),
      .wake_valid_o       (wake_valid_o[s]),
      .wake_o             (wake_o[s*cbar_pkg::WakeW+:cbar_pkg::WakeW]),
      .command_valid_i    (command_valid_i[s]),
      .command_ready_o    (command_ready_o[s]),
      .command_i          (command_i[s*cbar_pkg::CommandW+:cbar_pkg::CommandW]),
      .event_valid_o      (event_valid_o[s]),
      .event_o            (event_o[s*cbar_pkg::EventW+:cbar_pkg::EventW]),
      .fault_valid_o      (fault_valid_o[s]),
      .fault_o            (fault_o[s*cbar_pkg::FaultW+:cbar_pkg::FaultW]),
      .memory_valid_o     (memory_valid_o[s]),
      .memory_ready_i     (memory_ready_i[s]),
      .memory_o           (memory_o[s*cbar_pkg::WordRequestW+:cbar_pkg::WordRequestW]),
      .word_valid_i       (word_valid_i[s]),
      .word_i             (word_i[s*64+:64]),
      .up_valid_o         (up_valid[s]),
      .up_ready_i         (up_ready[s] && !stall_up_i[s]),
      .up_o               (up[s*cbar_pkg::UpW+:cbar_pkg::UpW]),
      .down_valid_i       (down_valid[s] && !stall_down_i[s]),
      .down_ready_o       (down_ready[s]),
      .down_slots_i       (down_slots[s*Slots+:Slots]),
      .down_i             (down),
      .begun_o            (begun[s*Slots+:Slots]),
      .probe_valid_i      (probe_valid[s]),
      .probe_i            (probe_slot),
      .block_reply_valid_o(block_reply_valid[s]),
      .block_reply_o      (block_reply[s*cbar_pkg::BlockReplyW+:cbar_pkg::BlockReplyW]),
      .named_reply_valid_o(named_reply_valid[s]),
      .named_reply_o      (named_reply[s*cbar_pkg::NamedReplyW+:cbar_pkg::NamedReplyW]),
      .waiting_o          (waiting_o[s*cbar_pkg::Warps+:cbar_pkg::Warps]),
      .commit_valid_o     (commit_valid_o[s]),
      .commit_o           (commit_o[s*cbar_pkg::CommitW+:cbar_pkg::CommitW]),
      .idle_o             (idle_o[s]),
      .alarm_valid_o      (alarm_valid_o[s]),
      .alarm_o            (alarm_o[s*32+:32])
    );

    // The step is a commit's first field.
    assign operation_commits[s] = commit_valid_o[s] &&
                                  commit_o[(s+1)*cbar_pkg::CommitW-1-:3] == cbar_pkg::StepOperation;
  end

  cbar_clock_gate u_interconnect_clock_gate (
    .clk_i,
    .enable_i(all_clocks_run || !interconnect_idle || up_valid != '0 || cluster_probe_valid),
    .clk_o   (interconnect_clk)
  );

  cbar_interconnect #(.Links(Sms)) u_interconnect (
    .clk_i                (interconnect_clk),
    .rst_ni,
    .up_valid_i           (up_valid & ~stall_up_i),
    .up_ready_o           (up_ready),
    .up_i                 (up),
    .down_valid_o         (down_valid),
    .down_ready_i         (down_ready & ~stall_down_i),
    .down_slots_o         (down_slots),
    .down_o               (down),
    .begun_i              (begun),
    .probe_valid_i        (cluster_probe_valid),
    .probe_i              (probe_cluster),
    .cluster_reply_valid_o(cluster_reply_valid),
    .cluster_reply_o      (cluster_reply),
    .idle_o               (interconnect_idle)
  );

  cbar_registers #(.Sms(Sms)) u_registers (
    .clk_i, .rst_ni, .time_i,
    .psel_i, .penable_i, .pwrite_i, .pstrb_i, .paddr_i, .pwdata_i, .pready_o, .pslverr_o, .prdata_o, .interrupt_o,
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
    .idle_o               (registers_idle),
    .alarm_valid_o        (shared_alarm_valid_o),
    .alarm_o              (shared_alarm_o)
  );
endmodule
