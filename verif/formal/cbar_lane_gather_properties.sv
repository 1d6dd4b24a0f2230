// Follows the lanes of one arbitrary warp that have come to a barrier.
module cbar_lane_gather_properties import cbar_pkg::*; #(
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
  input logic       arrives_o,
  input gather_t    arrival_o,
  input logic       refused_i,
  input exception_t exception_o,
  input follow_up_t follow_up_o
);
  lanes_t live, came_q, came;
  logic here, frees, joins, follows, due;

  cbar_step_contract #(.FollowUp(DoFollowGather), `CBAR_CONFIG) u_steps (.follow_up_i(follow_up_o), .*);
  cbar_lane_contract #(`CBAR_CONFIG) u_lanes (.here_o(here), .frees_o(frees), .live_o(live), .*);
  cbar_count_contract #(`CBAR_CONFIG) u_count (.arrives_i(arrives_o && here), .arrival_i(arrival_o), .*);

  assign joins   = here && step_i.action == DoGather && !exception_o.raised;
  assign follows = here && step_i.action == DoFollowGather;
  assign came    = joins ? came_q | op_i.lanes : came_q;
  assign due     = (joins || follows) && came == live && came != '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || frees || (due && !refused_i)) came_q <= '0;
    else if (!due) came_q <= came;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && here) begin
      if (!due) warp_does_not_arrive_early: assert (!arrives_o);
      if (due) last_lane_brings_its_warp: assert (arrives_o && arrival_o.lanes == live);
      if (step_i.action == DoExit && came_q != '0 && came_q == (live & ~op_i.lanes)) begin
        exit_completes_gather: assert (follow_up_o.action == DoFollowGather);
      end

      divergent_lanes_arrive: cover (due && joins && came_q != '0);
      exit_brings_a_warp: cover (due && follows);
    end
  end
endmodule
