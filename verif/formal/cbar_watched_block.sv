// A unit of cbar_whole_cluster, whose signals it reads, and one arbitrary block of it. The block always has exactly one
// thing under way: its `join`, its `start`, its warps' arrivals, its report, or its `release`.
module cbar_watched_block import cbar_pkg::*; #(
  parameter int Links     = 16,  // Units on the interconnect.
  parameter int UpBound   = 1,   // Clear cycles until the table has counted a block.
  parameter int DownBound = 1,   // And until its release has executed.
  `include "cbar_config.svh"
) (
  input logic           clk_i,
  input logic           rst_ni,
  input logic           watching_q,
  input logic           watching,
  input logic           stays,
  input cluster_t       cluster,
  input blocks_t        size,
  input ranks_t         members,
  input cluster_entry_t entry,
  input logic           executes,
  input logic           sends,
  input multicast_t     sent,
  input logic           opens,
  input logic [1:0]     rounds_q
);
  (* anyconst *) logic [$clog2(Links)-1:0] link;
  (* anyconst *) slot_t                    slot;
  (* anyconst *) rank_t                    rank;
  (* anyconst *) warps_t                   warps;

  // Nothing drives its inputs, so they are free but for what the links and the SM's duties assume.
  cbar_unit #(`CBAR_CONFIG) u (.clk_i, .rst_ni);

  assign u.u_context_port.u_placements.watched = slot;

  cbar_owing_contract u_owing (
    .clk_i, .rst_ni, .arrives_i(u.arrives), .arrival_opcode_i(u.arrival.opcode), .owes_wait_i(u.owes_wait)
  );

  step_t  step;
  place_t place;
  warps_t live, arrived;
  logic launched_q, started_q, owed_q;  // The last: the table has opened a round, and the release has yet to execute.
  logic has_our_rank, launches, placed, here, is_operation, changes_warp, releases, frozen;
  logic gone, complete, done, uncounted, is_clean, ends;

  assign step         = u.step;
  assign place        = u.u_context_port.u_placements.row_q;
  assign has_our_rank = u.placement.cluster == cluster && u.placement.rank == rank;
  assign launches     = watching && !launched_q && step.action == DoLaunch && step.slot == slot && has_our_rank;
  assign placed       = watching && (launched_q || launches);
  assign here         = placed && step.slot == slot;
  assign is_operation = step.action inside {[DoExit:DoMbarrierIssue], [DoFollowGather:DoFollowNamed]};
  assign changes_warp = is_operation || step.action == DoLaunch ||
                        (step.action == DoRestore && u.command.part >= PartLive);
  assign releases     = here && step.action == DoRelease && u.message.opened;
  assign frozen       = u.frozen[slot];

  assign live      = u.u_live_lanes.live_q & warps;
  assign arrived   = u.arrived & warps;
  assign gone      = launched_q && live == '0;
  assign complete  = launched_q && arrived != '0 && (live & ~arrived) == '0;
  assign done      = gone || (complete && !owed_q);
  assign uncounted = watching && done && !entry.arrived[rank] && !entry.exited[rank];

  cbar_up_path #(.Links(Links), `CBAR_CONFIG) u_up (.*);
  cbar_down_path #(.Links(Links), `CBAR_CONFIG) u_down (.follows(placed && !gone), .*);
  cbar_watched_thread #(`CBAR_CONFIG) u_thread (.*);

  assign is_clean = u_down.places == '0 && ((u.arrived | u.cluster_wait | u.gathering) & warps) == '0;
  assign ends     = (launches && !is_clean) || (here && step.action inside {DoFree, DoRestore, DoResume}) ||
                    (placed && u.next.slot == slot && u.next.action inside {DoLaunch, DoLoad});

  always_ff @(posedge clk_i) begin
    launched_q <= stays && placed;
    started_q  <= stays && (started_q || (here && step.action == DoStart));
    owed_q     <= stays && (opens || (owed_q && !releases));
  end

  logic [Ranks-1:0][LinkW-1:0] links;
  slot_t [Ranks-1:0]           slots;
  logic                        calm;  // For the covers of cbar_whole_cluster.

  assign {links, slots} = {entry.links, entry.slots};

  assign calm = u_up.clear && u_down.clear && !u.probe_valid_i && !u.mbarrier_due && !u.faults &&
                u.command_valid_i == !watching_q && u.command_i.kind == CmdLaunch &&
                u.issue_i.opcode inside {OpExit, OpClusterArrive, OpClusterWait} &&
                u.down_valid_i == (u_down.entering != '0) && u_interconnect.up_valid_i[link] == (u_up.entering != '0);

  logic [7:0] up_waited, down_waited;
  logic awaits_release;

  assign awaits_release = watching && owed_q && !gone && !frozen;

  cbar_deadline #(.Bound(UpBound)) u_up_deadline (
    .clk_i, .pending_i(uncounted), .ends_i(opens), .clear_i(u_up.clear), .distance_i(u_up.distance),
    .waited_o(up_waited)
  );

  cbar_deadline #(.Bound(DownBound)) u_down_deadline (
    .clk_i, .pending_i(awaits_release), .ends_i(releases), .clear_i(u_down.clear), .distance_i(u_down.distance),
    .waited_o(down_waited)
  );

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_block: assert (slot < Slots && rank < size);
    if (launches) begin
      sm_launches_the_block: assert (u.block == warps && u.placement.cluster_size == size &&
                                     Lanes'(u.command.data) != '0);
    end
    if (here && is_operation) sm_runs_the_started_block: assert (started_q && warps[step.warp]);
    if (watching && !here && (is_operation || step.action inside {DoLaunch, DoResume})) begin
      sm_gives_the_rank_once: assert (!has_our_rank);
    end
    if (placed && !here && (is_operation || step.action inside {[DoLaunch:DoDrained]})) begin
      sm_keeps_blocks_apart: assert ((u.block & warps) == '0 && !(changes_warp && warps[step.warp]));
    end
    if (rst_ni && (u.arrives || u.warp_exits)) sm_moves_live_warps: assert ((u.live_warps & u.warp) != '0);

    // These hold for each rank, so they add up for a cluster of any number of real units.
    if (uncounted) block_is_counted_in_time: assert (up_waited < UpBound);
    if (watching && started_q && u_up.reports != '0 && !entry.exited[rank]) begin
      block_reports_between_releases: assert (!entry.arrived[rank] && !owed_q);
    end
    if (awaits_release) release_comes_in_time: assert (down_waited < DownBound);

    if (rst_ni && !watching_q) lemma_block_starts_afresh: assert (!launched_q);
    if (rst_ni && !started_q) lemma_no_round_before_the_start: assert (!owed_q && rounds_q == '0);
    if (rst_ni && started_q) lemma_launch_comes_first: assert (launched_q);
    if (watching && launched_q) begin
      lemma_slot_has_the_block: assert ({place.cluster, place.rank, place.warps} == {cluster, rank, warps});
      lemma_arrived_warps_owe: assert ((arrived & ~u.u_cluster_barrier.owes_wait_q) == '0);
      lemma_one_message_comes_down: assert (gone ||
          $countones(u_down.places) == (started_q ? owed_q : entry.joined == members));
    end
    if (watching) begin
      lemma_one_report_is_under_way: assert ($countones(u_up.reports) <= 1);
      lemma_exit_is_reported_once: assert ($countones({u_up.exits, entry.exited[rank]}) == gone);
      if (entry.joined[rank]) begin
        lemma_entry_has_the_route: assert (links[rank] == link && slots[rank] == slot);
      end
      if (!started_q) begin
        lemma_block_joins_once: assert (!gone && !entry.arrived[rank] && (!launched_q || arrived == '0) &&
                                        2'(u_up.reports != '0) + entry.joined[rank] == 2'(launched_q));
      end else begin
        lemma_block_reports_once: assert (entry.joined == members &&
            (gone || 2'(u_up.reports != '0) + entry.arrived[rank] + owed_q == 2'(complete)));
      end
    end
  end
endmodule
