// Reports a step's fault or warning, with the rank, warp, lanes and tag that caused it.
module cbar_fault_report (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  cbar_pkg::verdict_t     verdict_i,
  input  cbar_pkg::step_t        step_i,
  input  cbar_pkg::rank_t        rank_i,
  input  cbar_pkg::operation_t   op_i,
  input  cbar_pkg::gather_t      arrival_i,
  input  cbar_pkg::mbarrier_op_t mbarrier_op_i,

  output logic                   fault_valid_o,
  output cbar_pkg::fault_t       fault_o
);
  always_ff @(posedge clk_i) begin
    fault_valid_o <= rst_ni && verdict_i.raised;
    if (verdict_i.raised) begin
      case (step_i.action)
        cbar_pkg::DoMbarrier:
          fault_o <= {verdict_i.kind, step_i.slot, mbarrier_op_i.origin, step_i.warp, mbarrier_op_i.errand.tag,
                      mbarrier_op_i.errand.lanes};
        cbar_pkg::DoFollowGather:
          fault_o <= {verdict_i.kind, step_i.slot, rank_i, step_i.warp, arrival_i.tag, arrival_i.lanes};
        default:
          fault_o <= {verdict_i.kind, step_i.slot, rank_i, step_i.warp, op_i.tag, op_i.lanes};
      endcase
    end
  end

  logic unused;
  assign unused = ^{step_i, op_i, arrival_i, mbarrier_op_i};
endmodule
