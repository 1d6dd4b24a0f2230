// Tells faults from warnings, and latches the first fault.
module cbar_registers_faults #(
    parameter int Sms = 4
) (
    input logic             clk_i,
    input logic             rst_ni,
    input cbar_pkg::cycle_t time_i,

    input logic [Sms-1:0]                  valid_i,
    input logic [Sms*cbar_pkg::FaultW-1:0] fault_i,
    input logic                            hold_i,  // Software has yet to take the fault that is latched.

    // In this cycle.
    output logic [Sms-1:0] faults_o,
    output logic [Sms-1:0] warnings_o,
    output logic           latches_o,
    output logic           loses_o,

    output cbar_pkg::fault_t first_o,
    output logic [3:0]       first_sm_o,
    output cbar_pkg::cycle_t first_time_o
);
  localparam int FaultW = cbar_pkg::FaultW;

  logic [3:0] sm;
  cbar_pkg::fault_t lowest_fault;

  for (genvar unit = 0; unit < Sms; unit++) begin : g_unit
    // The kind is a fault's first field.
    assign warnings_o[unit] = valid_i[unit] && cbar_pkg::is_warning(fault_i[(unit+1)*FaultW-1-:4]);
  end

  assign faults_o = valid_i & ~warnings_o;
  assign latches_o = |faults_o && !hold_i;
  assign loses_o = hold_i ? |faults_o : |(faults_o & (faults_o - 1'b1));
  assign sm = 4'(cbar_pkg::lowest(64'(faults_o)));

  // A variable part-select would make a barrel shifter, seven times the size.
  always_comb begin
    lowest_fault = fault_i[FaultW-1:0];
    for (int unit = 1; unit < Sms; unit++) begin
      if (sm == 4'(unit)) lowest_fault = fault_i[unit*FaultW+:FaultW];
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
