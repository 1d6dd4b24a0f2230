// Tells faults from warnings, and latches the first fault.
module cbar_registers_faults import cbar_pkg::*; #(
  parameter int Sms = 4,  // SMs: 1 to 16.
  `include "cbar_config.svh"
) (
  input  logic             clk_i,         // Everything acts on its rising edge.
  input  logic             rst_ni,        // Synchronous, active low.
  input  cycle_t           time_i,        // The cycle number, from a counter whose clock is not gated.

  input  logic [Sms-1:0]   valid_i,       // A unit reports a fault or a warning.
  input  fault_t [Sms-1:0] fault_i,       // The fault or warning.
  input  logic             hold_i,        // Software has yet to take the fault that is latched.

  // In this cycle.
  output logic [Sms-1:0]   faults_o,      // The SMs that report a fault.
  output logic [Sms-1:0]   warnings_o,    // Those that report a warning.
  output logic             latches_o,     // A fault is latched.
  output logic             loses_o,       // A fault is not latched.

  output fault_t           first_o,       // The fault that was latched.
  output logic [3:0]       first_sm_o,    // Its SM.
  output cycle_t           first_time_o   // Its time.
);
  logic [3:0] sm;
  fault_t     lowest_fault;

  for (genvar unit = 0; unit < Sms; unit++) begin : g_unit
    assign warnings_o[unit] = valid_i[unit] && is_warning(fault_i[unit].kind);
  end

  assign faults_o = valid_i & ~warnings_o;
  assign latches_o = |faults_o && !hold_i;
  assign loses_o = hold_i ? |faults_o : |(faults_o & (faults_o - 1'b1));
  assign sm = 4'(lowest(64'(faults_o)));

  // A variable part-select would make a barrel shifter, seven times the size.
  always_comb begin
    lowest_fault = fault_i[0];
    for (int unit = 1; unit < Sms; unit++) begin
      if (sm == 4'(unit)) lowest_fault = fault_i[unit];
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      first_o <= '0;
      first_sm_o <= '0;
      first_time_o <= '0;
    end else if (latches_o) begin
      first_o <= lowest_fault;
      first_sm_o <= sm;
      first_time_o <= time_i;
    end
  end
endmodule
