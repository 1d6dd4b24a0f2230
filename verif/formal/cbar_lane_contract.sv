// What the lane gather and the warp sync may expect of one warp's lanes. The proof `unit_steps` asserts the `step_`
// label for an arbitrary warp.
module cbar_lane_contract import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  step_t      step_i,
  input  warps_t     block_i,
  input  operation_t op_i,
  input  command_t   command_i,
  input  lanes_t     live_i,

  output warp_t      warp_o,     // The arbitrary warp.
  output logic       here_o,     // The step is for that warp.
  output logic       frees_o,    // The step frees it.
  output lanes_t     live_o      // Its live lanes, before the step.
);
  (* anyconst *) warp_t warp;

  logic in_block;

  assign warp_o   = warp;
  assign in_block = (block_i & Warps'(1) << warp) != '0;
  assign here_o   = step_i.action != DoNothing && step_i.warp == warp;
  assign frees_o  = step_i.action == DoFree && in_block;

  // A launch is a step for the block's highest warp.
  always_ff @(posedge clk_i) begin
    if (!rst_ni || frees_o) live_o <= '0;
    else if (step_i.action == DoLaunch && in_block) live_o <= here_o ? Lanes'(command_i.data) : '1;
    else if (step_i.action == DoExit && here_o) live_o <= live_o & ~op_i.lanes;
  end

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_warp: assert (warp < Warps);
    if (rst_ni && here_o) begin
      step_knows_live_lanes: assert (live_i == live_o);
      if (step_i.action <= DoGather) begin
        sm_step_has_live_lanes: assert (op_i.lanes != '0 && (op_i.lanes & ~live_o) == '0);
      end
    end
  end
endmodule
