// The checks of vector_bench for the ports that CBAR_EXTENDED_PORTS adds. The design has parity, and takes only
// privileged and secure transfers.

localparam logic [11:0] IntrState = 12'h010, ParityErrors = 12'h038, WatchdogPeriod = 12'h040;

task automatic transfer(input logic write, input logic [11:0] address, input logic [31:0] data);
  {psel_i, penable_i} = '0;
  clock;
  {psel_i, pwrite_i, pstrb_i, paddr_i, pwdata_i} = {1'b1, write, 4'hf, address, data};
  clock;
  penable_i = 1;
  clock;
  if (!pready_o) $fatal(1, "the transfer does not end");
endtask

// Up to here every output was the model's. What has halted must now be silent, and the registers must name it.
task automatic check_halt;
  logic [Sms-1:0] halted = u_cbar.unit_error;
  for (int s = 0; s < Sms; s++) begin
    if (!halted[s] && shown[s*OutputW+:OutputW] != expected[s*OutputW+:OutputW]) $fatal(1, "SM %0d is wrong", s);
  end
  repeat (100) begin
    if ((halted & (wake_valid_o | event_valid_o | fault_valid_o | memory_valid_o | u_cbar.up_valid)) != 0 ||
        (u_cbar.interconnect_error && u_cbar.far_down_valid != 0)) $fatal(1, "a halted part goes on");
    clock;
  end
  transfer(0, ParityErrors, 0);
  if (prdata_o == 0 || prdata_o != {15'd0, u_cbar.interconnect_error, 16'(u_cbar.unit_error)}) begin
    $fatal(1, "PARITY_ERRORS is %h", prdata_o);
  end
  transfer(0, IntrState, 0);
  if (!prdata_o[4]) $fatal(1, "INTR_STATE is %h", prdata_o);
  $display("HALTED");
  $finish;
  forever #1;
endtask

task automatic check_protection;
  driven = '0;
  transfer(1, WatchdogPeriod, 100);
  for (int protection = 0; protection < 8; protection++) begin
    logic        permitted = protection[1:0] == 2'b01;
    logic [31:0] before_write;
    pprot_i = 3'b001;
    transfer(0, WatchdogPeriod, 0);
    before_write = prdata_o;
    pprot_i      = 3'(protection);
    transfer(0, WatchdogPeriod, 0);
    if (pslverr_o == permitted || prdata_o != (permitted ? before_write : 0)) $fatal(1, "a read with %b", pprot_i);
    transfer(1, WatchdogPeriod, before_write + 1);
    if (pslverr_o == permitted) $fatal(1, "a write with %b", pprot_i);
    pprot_i = 3'b001;
    transfer(0, WatchdogPeriod, 0);
    if (prdata_o != before_write + 32'(permitted)) $fatal(1, "the effect of a write with %b", 3'(protection));
  end
endtask

// All is idle, so the gated clocks are low while the clock is high, unless the test enable opens their gates.
task automatic check_test_enable;
  for (int enable = 0; enable < 2; enable++) begin
    test_enable_i = 1'(enable);
    clock;
    if ({u_cbar.g_sm[0].unit_clk, u_cbar.g_sm[1].unit_clk, u_cbar.interconnect_clk} != {3{test_enable_i}}) begin
      $fatal(1, "a gated clock does not follow the test enable");
    end
  end
endtask
