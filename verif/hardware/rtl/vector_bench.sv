// Drives cbar_top with the file `vectors` that cbar-vectors wrote, and compares every output with the model's. In a
// four-state simulator an unknown bit in any output fails, even in a payload that is not valid.
// The macro DESIGN is the top's module and parameters.
module vector_bench;
  import cbar_pkg::*;

  localparam int Sms     = 2;
  localparam int InputW  = 1 + OperationW + 1 + CommandW + 1 + 64 + 3;
  localparam int OutputW = 1 + WakeW + 1 + EventW + 1 + FaultW + 1 + WordRequestW + 1 + CommitW + 1 + 32 + Warps + 3;

  logic        clk_i = 1, rst_ni, clock_gating_i = 1, psel_i, penable_i, pwrite_i;
  logic        pready_o, pslverr_o, interrupt_o, shared_idle_o, shared_alarm_valid_o;
  logic [3:0]  pstrb_i;
  logic [11:0] paddr_i;
  logic [31:0] time_i, pwdata_i, prdata_o, shared_alarm_o;

  wire [Sms-1:0] issue_valid_i, command_valid_i, word_valid_i, memory_ready_i, stall_up_i, stall_down_i;
  wire [Sms-1:0] issue_ready_o, command_ready_o, wake_valid_o, event_valid_o, fault_valid_o, memory_valid_o;
  wire [Sms-1:0] commit_valid_o, alarm_valid_o, idle_o;

  wire [Sms*OperationW-1:0]   issue_i;
  wire [Sms*CommandW-1:0]     command_i;
  wire [Sms*64-1:0]           word_i;
  wire [Sms*WakeW-1:0]        wake_o;
  wire [Sms*EventW-1:0]       event_o;
  wire [Sms*FaultW-1:0]       fault_o;
  wire [Sms*WordRequestW-1:0] memory_o;
  wire [Sms*CommitW-1:0]      commit_o;
  wire [Sms*32-1:0]           alarm_o;
  wire [Sms*Warps-1:0]        waiting_o;

`ifdef CBAR_EXTENDED_PORTS
  logic       test_enable_i = 0, parity_error_o;
  logic [2:0] pprot_i = 3'b001;
`endif

  `DESIGN u_cbar (.*);

  logic [Sms*InputW-1:0]  driven;
  logic [Sms*OutputW-1:0] expected;
  wire [Sms*OutputW-1:0]  shown;
  logic [34:0]            expected_bus;

  for (genvar s = 0; s < Sms; s++) begin : g_sm
    assign {issue_valid_i[s], issue_i[s*OperationW+:OperationW], command_valid_i[s], command_i[s*CommandW+:CommandW],
            word_valid_i[s], word_i[s*64+:64], memory_ready_i[s], stall_up_i[s],
            stall_down_i[s]} = driven[s*InputW+:InputW];
    assign shown[s*OutputW+:OutputW] = {
      wake_valid_o[s], wake_o[s*WakeW+:WakeW] & {WakeW{wake_valid_o[s]}},
      event_valid_o[s], event_o[s*EventW+:EventW] & {EventW{event_valid_o[s]}},
      fault_valid_o[s], fault_o[s*FaultW+:FaultW] & {FaultW{fault_valid_o[s]}},
      memory_valid_o[s], memory_o[s*WordRequestW+:WordRequestW] & {WordRequestW{memory_valid_o[s]}},
      commit_valid_o[s], commit_o[s*CommitW+:CommitW] & {CommitW{commit_valid_o[s]}},
      alarm_valid_o[s], alarm_o[s*32+:32] & {32{alarm_valid_o[s]}},
      waiting_o[s*Warps+:Warps], issue_ready_o[s], command_ready_o[s], idle_o[s]
    };
  end

  int file, cycles = 0, wakes = 0;

  task automatic read_cycle(output logic found);
    logic [83:0]        shared;
    logic [InputW-1:0]  inputs;
    logic [OutputW-1:0] outputs;
    found = $fscanf(file, "%b %b", shared, expected_bus) == 2;
    if (found) {rst_ni, time_i, psel_i, penable_i, pwrite_i, pstrb_i, paddr_i, pwdata_i} = shared;
    for (int s = 0; found && s < Sms; s++) begin
      if ($fscanf(file, "%b %b", inputs, outputs) != 2) $fatal(1, "line %0d of the vectors is cut short", cycles + 1);
      driven[s*InputW+:InputW]     = inputs;
      expected[s*OutputW+:OutputW] = outputs;
    end
  endtask

  task automatic clock;
    #1 clk_i = 0;
    #1 clk_i = 1;
    #1 cycles++;
  endtask

  task automatic compare;
    if (shown !== expected || {pready_o, pslverr_o, interrupt_o, prdata_o} !== expected_bus) begin
      $fatal(1, "line %0d differs from the model:\n%b %b\n%b %b", cycles + 1, expected_bus, expected,
             {pready_o, pslverr_o, interrupt_o, prdata_o}, shown);
    end
    if (^{wake_o, event_o, fault_o, memory_o, commit_o, alarm_o, shared_idle_o, shared_alarm_valid_o,
          shared_alarm_o} === 1'bx) begin
      $fatal(1, "line %0d has an unknown output: %b %b %b %b %b %b", cycles + 1, wake_o, event_o, fault_o, memory_o,
             commit_o, alarm_o);
    end
    if (wake_valid_o != 0) wakes++;
  endtask

`ifdef CBAR_EXTENDED_PORTS
  `include "extended_ports.svh"
`endif

  logic more;

  initial begin
    file = $fopen("vectors", "r");
    read_cycle(more);
    while (more) begin
      #1;
`ifdef CBAR_EXTENDED_PORTS
      if (rst_ni && parity_error_o) check_halt;
`endif
      if (rst_ni) compare;
      clock;
      read_cycle(more);
    end
`ifdef CBAR_EXTENDED_PORTS
    check_protection;
    check_test_enable;
`endif
    $display("PASSED: %0d cycles, %0d with a wake", cycles, wakes);
    $finish;
  end
endmodule
