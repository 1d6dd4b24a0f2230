// What the parts assume of one another, asserted of the whole unit; and the condition for stopping its clock.
module cbar_unit_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input cycle_t     time_i,
  input logic       issue_valid_i,
  input logic       command_valid_i,
  input logic       down_valid_i,
  input logic       probe_valid_i,
  input logic       word_valid_i,
  input logic       idle_o,
  input logic       alarm_valid_o,
  input cycle_t     alarm_o,
  input warps_t     waiting_o,
  input logic       up_valid_o,
  input logic       up_room,
  input logic       executing,
  input logic       mbarrier_room,
  input logic       mbarrier_due,
  input logic       mbarrier_done,

  input step_t      next,
  input step_t      step,
  input warps_t     warp,
  input warps_t     block,
  input operation_t op,
  input command_t   command,
  input lanes_t     live_lanes,
  input warps_t     live_warps,
  input logic       warp_exits,
  input logic       arrives,
  input follow_up_t gather_follow_up,
  input follow_up_t sync_follow_up,
  input follow_up_t named_follow_up
);
  cbar_step_contract #(`CBAR_CONFIG) u_steps (
    .clk_i, .rst_ni, .next_i(next), .step_i(step), .warp_i(warp), .block_i(block),
    .follow_up_i(gather_follow_up | sync_follow_up | named_follow_up)
  );

  cbar_arrival_contract #(`CBAR_CONFIG) u_arrivals (
    .clk_i, .rst_ni, .step_i(step), .warp_i(warp), .block_i(block), .live_i(live_warps), .warp_exits_i(warp_exits),
    .arrives_i(arrives)
  );

  cbar_lane_contract #(`CBAR_CONFIG) u_lanes (
    .clk_i, .rst_ni, .step_i(step), .block_i(block), .op_i(op), .command_i(command), .live_i(live_lanes),
    .here_o(), .frees_o(), .live_o()
  );

  cbar_mbarrier_contract #(`CBAR_CONFIG) u_mbarrier_steps (
    .clk_i, .rst_ni, .step_i(step), .executing_i(executing), .done_i(mbarrier_done), .room_i(mbarrier_room),
    .due_i(mbarrier_due)
  );

  logic may_stop;

  assign may_stop = rst_ni && idle_o && !(alarm_valid_o && reached(time_i, alarm_o)) &&
                    !(issue_valid_i || command_valid_i || down_valid_i || probe_valid_i || word_valid_i);

  always_ff @(posedge clk_i) begin
    // See flip_flops_hold.v.
    setup_clock_pin_means_may_stop: assert (clk_i == may_stop);

    if (rst_ni) begin
      // Gathered lanes are stopped, so they are not among those that exit.
      if (gather_follow_up != '0) sm_exit_spares_gathered_lanes: assert (!warp_exits);

      unit_sleeps_while_a_warp_waits: cover (may_stop && waiting_o != '0);
      exit_has_a_follow_up: cover (step.action == DoFollowGather);
      up_queue_fills: cover (up_valid_o && !up_room && !executing);
    end
  end
endmodule
