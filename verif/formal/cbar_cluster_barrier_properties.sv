// Follows the warps of one arbitrary slot through the cluster and group barriers.
module cbar_cluster_barrier_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic        clk_i,
  input logic        rst_ni,
  input step_t       next_i,
  input step_t       step_i,
  input warps_t      warp_i,
  input warps_t      block_i,
  input rank_t       rank_i,
  input down_t       message_i,
  input warps_t      live_i,
  input logic        warp_exits_i,
  input logic        arrives_i,
  input logic [4:0]  arrival_opcode_i,
  input wake_t       wake_o,
  input report_t     report_o,
  input logic        owes_wait_o,
  input logic [15:0] rounds_o,
  input warps_t      arrived_o,
  input warps_t      owes_wait_q,
  input warps_t      cluster_wait_o,
  input warps_t      group_wait_o
);
  cbar_step_contract #(.FollowUp(-1), `CBAR_CONFIG) u_steps (.follow_up_i('0), .checked_i('1), .*);
  cbar_arrival_contract #(`CBAR_CONFIG) u_arrivals (.*);
  cbar_owing_contract u_owing (.owes_wait_i(owes_wait_o), .*);

  logic [15:0] rounds_q;

  warps_t arrived_q, arrived, waiters_q, group_q, group, live, released;
  ranks_t group_ranks;
  logic here, moves, arrives, waits, syncs, opens, group_opens, reported_q, group_reported_q, complete, group_complete;

  assign group_ranks = message_i.group_ranks;
  assign here        = u_steps.here;
  assign moves       = here && (arrives_i || warp_exits_i);
  assign arrives     = here && arrives_i && arrival_opcode_i == OpClusterArrive;
  assign waits       = here && arrives_i && arrival_opcode_i == OpClusterWait;
  assign syncs       = here && arrives_i && arrival_opcode_i == OpGroupSync;
  assign opens       = here && step_i.action == DoRelease && message_i.opened;
  assign group_opens = here && step_i.action == DoRelease && group_ranks[rank_i];

  // After the step.
  assign live           = warp_exits_i ? live_i & ~warp_i : live_i;
  assign arrived        = arrives ? arrived_q | warp_i : arrived_q;
  assign group          = syncs ? group_q | warp_i : group_q;
  assign complete       = arrived != '0 && (live & ~arrived) == '0;
  assign group_complete = live != '0 && (live & ~group) == '0;
  assign released       = (opens ? waiters_q : '0) | (group_opens ? group_q : '0);

  always_ff @(posedge clk_i) begin
    arrived_q <= arrived;
    group_q   <= group;
    if (waits) waiters_q <= waiters_q | warp_i & arrived_q;
    if (moves && report_o.arrived) reported_q <= 1'b1;
    if (moves && report_o.group_arrived) group_reported_q <= 1'b1;
    if (here) rounds_q <= u_steps.fills ? '0 : rounds_q + opens;
    if (opens) {arrived_q, waiters_q, reported_q} <= '0;
    if (group_opens) {group_q, group_reported_q} <= '0;
    if (!rst_ni || (here && step_i.action == DoFree)) begin
      {arrived_q, waiters_q, reported_q, group_q, group_reported_q} <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // The interconnect hears of a round when its last live warp arrives or exits, and once.
      if (moves) begin
        block_reports_once_a_round: assert (report_o.arrived == (complete && !reported_q));
        block_reports_once_a_group_round: assert (report_o.group_arrived == (group_complete && !group_reported_q));
        block_reports_its_exit: assert (report_o.exited == (live == '0));
      end
      // A block that is resumed tells a new entry all that the old one had heard.
      if (here && step_i.action == DoResume) begin
        resumed_block_reports_again: assert ({report_o.arrived, report_o.group_arrived, report_o.exited} ==
                                             {reported_q, group_reported_q, live == '0});
      end
      // Nothing but its release wakes a waiter, and a wait goes through only after the release. A query wakes whoever
      // asked, who was not waiting.
      if (step_i.action != DoTest && step_i.action != DoAnswer) begin
        cluster_release_is_not_early: assert ((wake_o.warps & (waiters_q | group) & ~released) == '0 &&
                                              !(waits && (wake_o.warps & arrived_q) != '0));
      end
      if (opens || group_opens) cluster_release_wakes_its_waiters: assert (wake_o.warps == released);
      if (arrives || (waits && (arrived_q & warp_i) == '0)) late_wait_goes_through: assert (wake_o.warps == warp_i);
      if (here && u_steps.occupied_q[step_i.slot]) rounds_are_counted: assert (rounds_o == rounds_q);

      exit_completes_a_block: cover (moves && warp_exits_i && report_o.arrived);
      block_resumes_after_arriving: cover (here && step_i.action == DoResume && reported_q);
      one_release_ends_both_barriers: cover (opens && group_opens && waiters_q != '0 && group_q != '0);
    end
  end

  warps_t own, own_live;

  assign u_rounds.watched = u_steps.slot;

  assign own      = u_steps.own_q;
  assign own_live = u_arrivals.live_q & own;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      free_warp_has_no_state: assert (
          ((u_arrivals.live_q | arrived_o | owes_wait_q | cluster_wait_o | group_wait_o) & ~u_steps.taken_q) == '0);

      lemma_flags_agree: assert ({arrived_o & own, cluster_wait_o & own, group_wait_o & own} ==
                                 {arrived_q, waiters_q, group_q});
      lemma_flags_nest: assert ((waiters_q & ~arrived_q | arrived_q & ~owes_wait_q | group_q & ~own_live) == '0);
      lemma_complete_block_has_reported: assert (reported_q == (arrived_q != '0 && (own_live & ~arrived_q) == '0) &&
                                                 group_reported_q == (own_live != '0 && own_live == group_q));
      if (u_steps.occupied_q[u_steps.slot]) lemma_row_has_the_rounds: assert (u_rounds.row_q == rounds_q);
    end
  end
endmodule
