// The cluster barrier from end to end. Two whole units meet at an interconnect over links of any delay. Each runs one
// block of an arbitrary cluster, among any other blocks. The cluster's other ranks, and the other links, send anything
// that keeps to the rules. The cluster is watched from before its first launch until it drains.
module cbar_whole_cluster import cbar_pkg::*; #(
  parameter int Links = 16,  // A power of two.
  `include "cbar_config.svh"
) (
  input logic clk_i,
  input logic rst_ni
);
  // Clear cycles from a block's last arrival to the table, and from there to the wake. docs/proofs.md adds them up.
  localparam int UpBound   = QueueDepth + 4 * Links + 2;
  localparam int DownBound = 4 * Slots + 5;

  (* anyconst *) cluster_t cluster;
  (* anyconst *) blocks_t  size;

  // Nothing drives the interconnect's inputs, so they are free but for what the links assume.
  logic [Links-1:0]   up_valid, up_ready, down_valid, down_ready;
  up_t [Links-1:0]    up;
  slots_t [Links-1:0] down_slots;
  down_t              down;

  cbar_interconnect #(.Links(Links), `CBAR_CONFIG) u_interconnect (
    .clk_i, .rst_ni, .up_valid_i(up_valid), .up_ready_o(up_ready), .up_i(up),
    .down_valid_o(down_valid), .down_ready_i(down_ready), .down_slots_o(down_slots), .down_o(down)
  );

  ///////////////
  // The table //
  ///////////////

  cluster_entry_t entry;
  up_t            message;
  multicast_t     sent;
  ranks_t         members, counted;
  logic [1:0]     rounds_q;  // Those that the table has opened.
  logic in_use, executes, sends, opens;
  logic begins, watching_q, watching, stays;  // Nothing drives the first.

  assign u_interconnect.u_cluster_table.u_entries.watched = cluster;

  assign in_use   = u_interconnect.u_cluster_table.used_q[cluster];
  assign entry    = in_use ? u_interconnect.u_cluster_table.u_entries.row_q : '0;
  assign members  = ~({Ranks{1'b1}} << size);
  assign counted  = entry.arrived | entry.exited;
  assign message  = u_interconnect.message_q;
  assign executes = u_interconnect.executing_q && message.cluster == cluster;
  assign sends    = u_interconnect.send;
  assign sent     = u_interconnect.multicast;
  assign opens    = executes && sends && sent.message.kind == DownRelease && sent.message.opened;

  ////////////////
  // The blocks //
  ////////////////

  cbar_watched_block #(.Links(Links), .UpBound(UpBound), .DownBound(DownBound), `CBAR_CONFIG) u_a (.*), u_b (.*);

  assign watching = rst_ni && (watching_q || (begins && !in_use && u_a.u_up.is_empty && u_b.u_up.is_empty));
  assign stays    = watching && !(executes && u_interconnect.u_cluster_table.frees) && !u_a.ends && !u_b.ends;

  always_ff @(posedge clk_i) begin
    watching_q <= stays;
    rounds_q   <= stays ? rounds_q + opens : '0;
  end

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_cluster: assert (cluster < Links * Slots && size <= Ranks && u_a.link != u_b.link &&
                                          u_a.rank != u_b.rank);
    if (watching && executes && !u_a.u_up.executes_ours && !u_b.u_up.executes_ours) begin
      if (message.kind == UpJoin) begin
        sm_launches_the_other_ranks: assert (message.cluster_size == size && !entry.joined[message.rank]);
      end
      sm_runs_the_other_ranks: assert (members[message.rank] && (in_use || message.kind == UpJoin));
      if (message.arrived || message.exited) sm_starts_the_other_ranks_afresh: assert (message.kind == UpArrive);
    end
  end

  ///////////////
  // The claim //
  ///////////////

  logic [7:0] waited_q;
  logic all_came, due, due_q, clear;

  // The second block is as arbitrary as the first, so it is enough to follow a thread of the first to its wake.
  assign all_came = u_a.done && u_b.done && (counted | Ranks'(1) << u_a.rank | Ranks'(1) << u_b.rank) == members;
  assign due      = watching && !u_a.frozen && (due_q || (u_a.u_thread.warp_waits && all_came));
  assign clear    = u_a.u_up.clear && u_b.u_up.clear && u_a.u_down.clear;

  // The covers ask for a calm run, in which nothing else happens and nothing is held up, since that is easier to find.
  logic calm_q;

  always_ff @(posedge clk_i) begin
    calm_q <= u_power_up.first_q || (calm_q && watching && u_a.calm && u_b.calm && !u_interconnect.probe_valid_i);
  end

  always_ff @(posedge clk_i) begin
    due_q    <= stays && due && !u_a.u_thread.passes;
    waited_q <= stays && due && !u_a.u_thread.passes ? waited_q + clear : '0;
  end

  always_ff @(posedge clk_i) begin
    if (watching) begin
      // Counts of arrivals differ by one at most, so two bits order them.
      if (u_a.u_thread.passes) begin
        nobody_passes_before_all_arrive: assert (u_b.launched_q && (!u_b.u_thread.lives_q ||
            2'(u_b.u_thread.arrivals_q - u_a.u_thread.arrivals_q) <= 1));
      end
      if (due) waiter_wakes_in_time: assert (waited_q <= UpBound + DownBound);
      if (executes && message.kind == UpArrive) begin
        round_waits_for_every_rank: assert (opens == ((entry.arrived != '0 || message.arrived) &&
            (counted | Ranks'(message.arrived || message.exited) << message.rank) == members));
      end

      thread_passes_after_its_peer_arrives: cover (calm_q && due && u_a.u_thread.passes && u_b.u_thread.lives_q);
      thread_passes_after_its_peer_exits: cover (calm_q && due && u_a.u_thread.passes && u_b.gone);
    end

    if (rst_ni && !watching_q) lemma_watch_starts_afresh: assert ({rounds_q, due_q} == '0);
    if (watching) begin
      lemma_entry_is_of_the_cluster: assert (!in_use || (entry.cluster_size == size && entry.joined != '0 &&
                                                         ((entry.joined | counted) & ~members) == '0));
      lemma_full_round_has_opened: assert (entry.arrived == '0 || counted != members);
      if (!due_q) lemma_wait_starts_at_zero: assert (waited_q == '0);
      if (due && !u_a.u_thread.passes) begin
        lemma_due_thread_is_on_its_way: assert (u_a.u_thread.warp_waits && (u_a.owed_q ?
            waited_q <= 9'(UpBound) + u_a.down_waited :
            all_came && (!u_a.uncounted || waited_q <= u_a.up_waited) &&
                        (!u_b.uncounted || waited_q <= u_b.up_waited)));
      end
    end
    if (rst_ni) begin
      lemma_turn_splits_the_links: assert (
          Links'(u_interconnect.u_round_robin.ahead_q << 1 & ~u_interconnect.u_round_robin.ahead_q) == '0);
      if (!u_interconnect.sending) lemma_only_a_head_is_taken: assert (u_interconnect.u_multicast.taken_q == '0);
    end
  end
endmodule
