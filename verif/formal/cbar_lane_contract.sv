// What the lane gather and the warp sync may expect of one warp's lanes. The proof `unit_steps` asserts the `step_`
// label for an arbitrary warp.
module cbar_lane_contract (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  cbar_pkg::step_t      step_i,
  input  cbar_pkg::warps_t     block_i,
  input  cbar_pkg::operation_t op_i,
  input  cbar_pkg::command_t   command_i,
  input  cbar_pkg::lanes_t     live_i,

  output logic                 here_o,   // The step is for that warp.
  output logic                 frees_o,  // The step frees it.
  output cbar_pkg::lanes_t     live_o    // Its live lanes, before the step.
);
  (* anyconst *) cbar_pkg::warp_t warp;

  logic in_block;

  assign in_block = (block_i & cbar_pkg::Warps'(1) << warp) != '0;
  assign here_o   = step_i.action != cbar_pkg::DoNothing && step_i.warp == warp;
  assign frees_o  = step_i.action == cbar_pkg::DoFree && in_block;

  // A launch is a step for the block's highest warp.
  always_ff @(posedge clk_i) begin
    if (!rst_ni || frees_o) live_o <= '0;
    else if (step_i.action == cbar_pkg::DoLaunch && in_block) live_o <= here_o ? cbar_pkg::Lanes'(command_i.data) : '1;
    else if (step_i.action == cbar_pkg::DoExit && here_o) live_o <= live_o & ~op_i.lanes;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && here_o) begin
      step_knows_live_lanes: assert (live_i == live_o);
      if (step_i.action <= cbar_pkg::DoGather) begin
        sm_step_has_live_lanes: assert (op_i.lanes != '0 && (op_i.lanes & ~live_o) == '0);
      end
    end
  end
endmodule
