// Follows one arbitrary cluster id, and one arbitrary rank of it. Messages for the other ids may be anything.
module cbar_cluster_table_properties import cbar_pkg::*; #(
  parameter int Links = 16,  // Units on the interconnect.
  `include "cbar_config.svh"
) (
  input logic                   clk_i,
  input logic                   rst_ni,
  input logic                   select_i,
  input cluster_t               select_cluster_i,
  input logic                   message_valid_i,
  input up_t                    message_i,
  input logic [LinkW-1:0]       link_i,
  input logic                   send_o,
  input multicast_t             multicast_o,
  input logic [Links*Slots-1:0] used_q
);
  (* anyconst *) cluster_t cluster;
  (* anyconst *) rank_t    me;

  cbar_select_contract u_select (.*);
  cbar_message_contract #(`CBAR_CONFIG) u_messages (.clk_i, .valid_i(rst_ni && message_valid_i), .message_i);

  ranks_t      receivers, group_ranks;
  rank_links_t links;
  rank_slots_t slots;
  down_t       down;

  assign {receivers, links, slots, down} = send_o ? multicast_o : '0;
  assign group_ranks = down.group_ranks;

  function automatic logic [LinkW+SlotW-1:0] route_of_me(input logic [Ranks-1:0][LinkW-1:0] its_links,
                                                         input logic [Ranks-1:0][SlotW-1:0] its_slots);
    return {its_links[me], its_slots[me]};
  endfunction

  // What the blocks have said. Names without `_q` include this cycle's message.
  ranks_t                 sender, members, my_group, joined_q, left_q;
  ranks_t                 arrived_q, arrived, grouped_q, grouped, exited_q, exited;
  blocks_t                size_q, size, group_size_q, group_size;
  logic [LinkW+SlotW-1:0] route_q, route;
  logic watched_q, here, joins, complete, group_complete, ends, has_legal_sizes;

  assign here    = message_valid_i && watched_q;
  assign joins   = message_i.kind == UpJoin;
  assign sender  = Ranks'(1) << message_i.rank;
  assign arrived = message_i.arrived ? arrived_q | sender : arrived_q;
  assign grouped = message_i.group_arrived ? grouped_q | sender : grouped_q;
  assign exited  = message_i.exited ? exited_q | sender : exited_q;
  assign route   = joins && sender[me] ? {link_i, message_i.slot} : route_q;

  assign {size, group_size} = joined_q != '0 ? {size_q, group_size_q} : {message_i.cluster_size, message_i.group_size};
  assign has_legal_sizes    = size <= Ranks && group_size != '0 && size % group_size == '0;

  always_comb begin
    {members, my_group} = '0;
    for (int r = 0; r < Ranks; r++) begin
      members[r] = r < size;
      for (int g = 1; g <= Ranks; g++) begin
        if (group_size == g && me >= r / g * g && me < r / g * g + g) my_group[r] = 1'b1;
      end
    end
  end

  assign complete       = arrived != '0 && (members & ~arrived & ~exited) == '0;
  assign group_complete = (my_group & grouped) != '0 && (my_group & ~grouped & ~exited) == '0;
  assign ends           = message_i.kind == UpLeave && (left_q | sender) == members;

  // A block takes a release any time after it is sent, and reports once between two that it takes.
  ranks_t takes;  // Nothing drives it, so it may be anything.
  ranks_t behind_q, reported_q;
  logic releases, opens;

  assign releases = send_o && down.kind == DownRelease;
  assign opens    = releases && down.opened;

  always_ff @(posedge clk_i) begin
    if (select_i) watched_q <= select_cluster_i == cluster;
    behind_q   <= here && opens ? members : behind_q & ~takes;
    reported_q <= reported_q & ~(behind_q & takes) | (here && message_i.arrived ? sender : '0);
    if (here) begin
      {size_q, group_size_q, route_q, exited_q} <= {size, group_size, route, exited};
      arrived_q <= complete ? '0 : arrived;
      grouped_q <= group_complete ? '0 : grouped & my_group;
      if (joins) joined_q <= joined_q | sender;
      if (message_i.kind == UpLeave) left_q <= left_q | sender;
    end
    if (!rst_ni || (here && ends)) {joined_q, left_q, arrived_q, grouped_q, exited_q, behind_q, reported_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && here) begin
      if (joins) begin
        sm_launches_whole_clusters: assert ((sender & members & ~joined_q) != '0 && has_legal_sizes);
        // A quiet cluster has had its releases.
        sm_restores_quiet_clusters: assert (!complete && !group_complete);
      end else begin
        sm_runs_started_blocks: assert (joined_q == members && (sender & members & ~left_q) != '0);
      end
      // `whole_cluster` proves this of real units.
      if (message_i.arrived) block_reports_between_releases: assert ((reported_q & sender & ~exited) == '0);

      round_opens_when_complete: assert (opens == complete);
      group_opens_when_complete: assert ((releases && group_ranks[me]) == (group_complete && grouped[me]));
      if (releases) release_goes_to_its_ranks: assert (receivers[me] == (opens ? members[me] : group_ranks[me]));
      if (receivers[me] && members[me]) begin
        message_finds_its_block: assert (route_of_me(links, slots) == route);
      end
      if (opens) phases_differ_by_at_most_one: assert ((behind_q & ~exited) == '0);
      start_follows_the_last_join: assert ((receivers[me] && down.kind == DownStart) ==
                                           (joins && (joined_q | sender) == members && members[me]));
      drained_follows_the_last_leave: assert ((receivers[me] && down.kind == DownDrained) ==
                                              (ends && members[me]));
      if (message_i.kind == UpQuery) answer_goes_to_the_sender: assert (receivers == sender);
      if (message_i.kind == UpRemote) remote_goes_to_its_target: assert (receivers == Ranks'(1) << message_i.target);

      block_arrives_a_phase_ahead: cover (message_i.arrived && (behind_q & ~exited) != '0);
      exit_opens_a_round: cover (opens && !message_i.arrived);
      group_opens_alone: cover (releases && !opens && group_ranks[me] && group_size == 2);
      cluster_drains: cover (ends && size == 2);
    end
  end

  cluster_entry_t row;

  assign u_entries.watched = cluster;
  assign row               = u_entries.row_q;

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_cluster: assert (cluster < Links * Slots);
    if (rst_ni) begin
      lemma_entry_is_in_use: assert (used_q[cluster] == (joined_q != '0));
      lemma_messages_follow_joins: assert (
          ((left_q | arrived_q | grouped_q | exited_q | reported_q) & ~joined_q) == '0 &&
          (behind_q == '0 || (joined_q != '0 && joined_q == members)));
      lemma_reports_follow_releases: assert (
          (((behind_q | arrived_q) & ~reported_q | behind_q & arrived_q) & ~exited_q) == '0);
      if (joined_q != '0) begin
        lemma_entry_agrees: assert (
            {row.cluster_size, row.group_size, row.joined, row.left} == {size_q, group_size_q, joined_q, left_q} &&
            {row.arrived, row.group_arrived & my_group, row.exited} == {arrived_q, grouped_q, exited_q});
        lemma_cluster_is_whole: assert ((joined_q & ~members) == '0 && has_legal_sizes);
        lemma_complete_rounds_have_opened: assert ((arrived_q == '0 || (members & ~arrived_q & ~exited_q) != '0) &&
                                                   (grouped_q == '0 || (my_group & ~grouped_q & ~exited_q) != '0));
      end
      if (joined_q[me]) lemma_entry_has_the_route: assert (route_of_me(row.links, row.slots) == route_q);
    end
  end
endmodule
