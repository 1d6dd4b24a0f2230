// Reports a step's fault or warning, with the rank, warp, lanes and tag that caused it.
module cbar_fault_report import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic         clk_i,            // Everything acts on its rising edge.
  input  logic         rst_ni,           // Synchronous, active low.

  input  exception_t   exception_i,      // The step's fault or warning, or zero.
  input  step_t        step_i,           // The step that is executing.
  input  rank_t        rank_i,           // Its block's rank.
  input  operation_t   op_i,             // Its operands, if it is an operation.
  input  gather_t      arrival_i,        // Its lanes, if it is a gather follow-up.
  input  mbarrier_op_t mbarrier_op_i,    // Its operands, if it is an mbarrier step.
  input  logic         arrived_twice_i,  // The step of the cycle before earned this warning.

  output logic         fault_valid_o,    // A step had a fault or a warning. It cannot be held up.
  output fault_t       fault_o           // Its kind and its cause.
);
  fault_t fault, fault_q;
  logic   raised_q;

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
    end else if (!HasContexts && step_i.action == DoRefuseCommand) begin
      fault = '{kind: exception_i.kind, slot: step_i.slot, default: '0};
    end
  end

  always_ff @(posedge clk_i) begin
    raised_q <= rst_ni && exception_i.raised;
    fault_q  <= fault;
  end

  assign fault_valid_o = raised_q || arrived_twice_i;

  always_comb begin
    fault_o = fault_valid_o ? fault_q : '0;
    if (arrived_twice_i) fault_o.kind = WarnArrivedTwice;
  end

  logic unused;
  assign unused = ^{step_i, op_i, arrival_i, mbarrier_op_i};
endmodule
