// What the named and the cluster barrier may expect of whole warps. The proof `unit_steps` asserts the `step_` label.
module cbar_arrival_contract import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic   clk_i,
  input logic   rst_ni,
  input step_t  step_i,
  input warps_t warp_i,
  input warps_t block_i,
  input warps_t live_i,
  input logic   warp_exits_i,
  input logic   arrives_i
);
  warps_t live_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) live_q <= '0;
    else if (step_i.action == DoLaunch) live_q <= live_q | block_i;
    else if (step_i.action == DoFree) live_q <= live_q & ~block_i;
    else if (warp_exits_i) live_q <= live_q & ~warp_i;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      step_knows_live_warps: assert (live_i == (live_q & block_i) &&
          (!warp_exits_i || step_i.action == DoExit) &&
          (!arrives_i || step_i.action == DoGather || step_i.action == DoFollowGather));
      if (arrives_i || warp_exits_i) sm_step_has_a_live_warp: assert ((live_i & warp_i) != '0);
    end
  end
endmodule
