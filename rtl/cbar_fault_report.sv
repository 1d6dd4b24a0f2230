// Reports a step's fault or warning, with the rank, warp, lanes and tag that caused it.
module cbar_fault_report import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic         clk_i,          // Everything acts on its rising edge.
  input  logic         rst_ni,         // Synchronous, active low.

  input  exception_t   exception_i,    // The step's fault or warning, or zero.
  input  step_t        step_i,         // The step that is executing.
  input  rank_t        rank_i,         // Its block's rank.
  input  operation_t   op_i,           // Its operands, if it is an operation.
  input  gather_t      arrival_i,      // Its lanes, if it is a gather follow-up.
  input  mbarrier_op_t mbarrier_op_i,  // Its operands, if it is an mbarrier step.

  output logic         fault_valid_o,  // A step had a fault or a warning. It cannot be held up.
  output fault_t       fault_o         // Its kind and its cause.
);
  fault_t fault;

  always_comb begin
    fault = '{kind: exception_i.kind, slot: step_i.slot, origin: rank_i, warp: step_i.warp, tag: op_i.tag,
              lanes: op_i.lanes};
    if (step_i.action == DoMbarrier) begin
      fault.origin = mbarrier_op_i.origin;
      fault.tag    = mbarrier_op_i.request.tag;
      fault.lanes  = mbarrier_op_i.request.lanes;
    end else if (step_i.action == DoFollowGather) begin
      fault.tag   = arrival_i.tag;
      fault.lanes = arrival_i.lanes;
    end
  end

  always_ff @(posedge clk_i) begin
    fault_valid_o <= rst_ni && exception_i.raised;
    if (exception_i.raised) fault_o <= fault;
  end

  logic unused;
  assign unused = ^{step_i, op_i, arrival_i, mbarrier_op_i};
endmodule
