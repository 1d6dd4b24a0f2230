// What the mbarrier engine assumes, asserted of the whole unit; and the condition for stopping its clock.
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
  input logic       wake_valid_o,
  input logic       up_valid_o,
  input logic       up_room,
  input logic       executing,
  input logic       mbarrier_room,
  input logic       mbarrier_due,
  input logic       mbarrier_done,
  input step_t      step,
  input logic       warp_exits,
  input follow_up_t gather_follow_up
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

    // A stopped clock would repeat it.
    if (may_stop) sleeping_unit_wakes_nobody: assert (!wake_valid_o);

    if (rst_ni) begin
      // Gathered lanes are stopped, so they are not among those that exit.
      if (gather_follow_up != '0) sm_exit_spares_gathered_lanes: assert (!warp_exits);

      unit_sleeps_while_a_warp_waits: cover (may_stop && waiting_o != '0);
      up_queue_fills: cover (up_valid_o && !up_room && !executing);
    end
  end
endmodule
