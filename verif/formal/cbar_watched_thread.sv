// One arbitrary thread of a cbar_watched_block, whose signals it reads. It arrives when its operation executes, and
// passes when the unit's wake port names it after its wait.
module cbar_watched_thread import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input logic       watching,
  input logic       stays,
  input logic       opens,
  input logic [1:0] rounds_q,
  input warps_t     warps,
  input step_t      step,
  input logic       here,
  input logic       launches,
  input logic       launched_q,
  input logic       started_q,
  input logic       owed_q
);
  (* anyconst *) warp_t            warp;
  (* anyconst *) logic [LaneW-1:0] lane;

  assign u.u_live_lanes.u_rows.watched             = warp;
  assign u.u_lane_gather.u_rows.watched            = warp;
  assign u.g_warp_sync.u_warp_sync.u_lanes.watched = warp;

  logic [1:0] arrivals_q;
  logic lives_q, waits_q, issues, joins, passes, warp_waits;

  assign issues     = here && step.action inside {[DoExit:DoMbarrierIssue]} && step.warp == warp && u.op.lanes[lane];
  assign joins      = issues && step.action == DoGather && !u.faults;
  assign passes     = waits_q && u.wake_o.warps[warp] && u.wake_o.lanes[lane];
  assign warp_waits = waits_q && u.cluster_wait[warp];

  always_ff @(posedge clk_i) begin
    if (launches) lives_q <= step.warp != warp || u.command.data[lane];
    if (issues && step.action == DoExit) lives_q <= 1'b0;
    if (joins && u.op.opcode == OpClusterArrive) arrivals_q <= arrivals_q + 1'b1;
    waits_q <= (waits_q && !passes) || (joins && u.op.opcode == OpClusterWait);
    if (!stays) {lives_q, arrivals_q, waits_q} <= '0;
  end

  // What the parts know of it.
  gather_t gather;
  logic is_live, gathers_arrive, gathers_wait, is_gathered, waits_elsewhere;

  assign is_live = u.u_live_lanes.live_q[warp] && (u.u_live_lanes.whole_q[warp] || u.u_live_lanes.u_rows.row_q[lane]);

  assign gather          = u.u_lane_gather.u_rows.row_q;
  assign gathers_arrive  = u.gathering[warp] && gather.opcode == OpClusterArrive;
  assign gathers_wait    = u.gathering[warp] && gather.opcode == OpClusterWait;
  assign is_gathered     = u.gathering[warp] && gather.lanes[lane];
  assign waits_elsewhere = u.named_wait[warp] || u.group_wait[warp] ||
                           (u.syncing[warp] && u.g_warp_sync.u_warp_sync.u_lanes.row_q[lane]);

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_thread: assert (warp < Warps && warps[warp]);
    if (issues) sm_holds_the_stopped_thread: assert (!waits_q && !is_gathered && !waits_elsewhere);
    if (here && step.action == DoGather && step.warp == warp) sm_holds_the_stopped_warp: assert (!u.cluster_wait[warp]);
    // The replies to these come from queues and tables that are cut out.
    if (waits_q && step.action inside {DoAnswer, DoMbarrier, DoScan}) begin
      setup_replies_wake_who_asked: assert (!(u.cluster_wake.warps[warp] && u.cluster_wake.lanes[lane]) &&
                                            !(u.mbarrier_wake.warps[warp] && u.mbarrier_wake.lanes[lane]) &&
                                            !(u.parked_wake.warps[warp] && u.parked_wake.lanes[lane]));
    end

    if (watching) begin
      // These two hold for any thread, so they give the claim for any two of the cluster, even of one block.
      if (opens) round_waits_for_the_thread: assert (launched_q && (!lives_q || arrivals_q == rounds_q + 1'b1));
      if (passes) thread_waits_for_the_round: assert (arrivals_q == rounds_q && started_q);
    end

    if (rst_ni && !launched_q) lemma_thread_starts_afresh: assert ({lives_q, arrivals_q, waits_q} == '0);
    if (watching && launched_q) begin
      lemma_thread_lives: assert (lives_q == is_live && (lives_q || !is_gathered));
      lemma_gather_fits_the_flags: assert (u.u_cluster_barrier.owes_wait_q[warp] ? !gathers_arrive : !gathers_wait);
      lemma_waiting_warp_has_arrived: assert (!u.cluster_wait[warp] || (u.arrived[warp] && !u.gathering[warp]));
      if (!started_q) lemma_thread_awaits_the_start: assert (!u.gathering[warp] && !waits_q);
      if (step.warp == warp &&
          (step.action == DoFollowGather || u.u_sequencer.follow_up_q.action == DoFollowGather)) begin
        lemma_follow_up_brings_the_thread: assert (u.gathering[warp] && lives_q == is_gathered);
      end
      if (lives_q) begin
        lemma_arrivals_follow_the_rounds: assert (2'(arrivals_q - rounds_q + owed_q) ==
                                                  2'(u.arrived[warp] || (gathers_arrive && is_gathered)));
      end
      if (waits_q) begin
        lemma_thread_waits_in_one_place: assert (lives_q && !waits_elsewhere &&
            (is_gathered ? gathers_wait && !passes && !u.cluster_wait[warp] : passes != u.cluster_wait[warp]));
      end
    end
  end
endmodule
