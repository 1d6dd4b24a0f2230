// Follows the lanes of one arbitrary warp that wait under one arbitrary mask and kind, among any others.
module cbar_warp_sync_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input step_t      next_i,
  input step_t      step_i,
  input warps_t     warp_i,
  input warps_t     block_i,
  input operation_t op_i,
  input command_t   command_i,
  input lanes_t     live_i,
  input wake_t      wake_o,
  input exception_t exception_o,
  input follow_up_t follow_up_o
);
  (* anyconst *) lanes_t mask;
  (* anyconst *) logic [7:0]       kind;

  lanes_t live, came_q, came;
  logic here, frees, joins, complete, wakes;

  cbar_step_contract #(.FollowUp(DoFollowSync), `CBAR_CONFIG) u_steps (.follow_up_i(follow_up_o), .*);
  cbar_lane_contract #(`CBAR_CONFIG) u_lanes (.here_o(here), .frees_o(frees), .live_o(live), .*);

  assign joins    = here && step_i.action == DoWarpSync && op_i.mask == mask && !exception_o.raised &&
                    kind == (op_i.opcode == OpCollective ? op_i.id : '0);
  assign came     = joins ? came_q | op_i.lanes : came_q;
  assign complete = came != '0 && (mask & live & ~came) == '0;
  assign wakes    = here && wake_o.warps != '0 && (wake_o.lanes & came) != '0;

  always_ff @(posedge clk_i) came_q <= !rst_ni || frees || wakes ? '0 : came;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (wakes) sync_release_is_not_early: assert (complete);
      if (wakes) sync_release_wakes_its_lanes: assert (wake_o.lanes == came);
      if (wake_o.warps != '0) sync_release_wakes_its_warp: assert (wake_o.warps == warp_i);
      // Only a follow-up, which is then on its way, can find a complete mask and not wake it.
      if (here && complete && !wakes) begin
        sync_release_is_not_lost: assert (step_i.action == DoFollowSync && follow_up_o != '0);
      end

      second_lane_ends_a_sync: cover (wakes && joins && came_q != '0);
      exit_ends_a_sync: cover (wakes && !joins);
    end
  end
endmodule
