// Follows one arbitrary cluster id, and one arbitrary rank of it. Messages for the other ids may be anything.
module cbar_cluster_table_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             select_i,
  input cluster_t         select_cluster_i,
  input logic             message_valid_i,
  input up_t              message_i,
  input logic [LinkW-1:0] link_i,
  input logic             send_o,
  input multicast_t       multicast_o
);
  (* anyconst *) cluster_t cluster;
  (* anyconst *) rank_t    me;

  ranks_t      receivers, group_ranks;
  rank_links_t links;
  rank_slots_t slots;
  down_t       down;

  assign {receivers, links, slots, down} = send_o ? multicast_o : '0;
  assign group_ranks = down.group_ranks;

  // What the blocks have said. Names without `_q` include this cycle's message.
  ranks_t                 sender, members, my_group, joined_q, left_q;
  ranks_t                 arrived_q, arrived, grouped_q, grouped, exited_q, exited;
  blocks_t                size_q, size, group_size_q, group_size;
  logic [LinkW+SlotW-1:0] route_q, route;
  logic selected_q, watched_q, here, joins, reports, complete, group_complete, ends;

  assign here    = message_valid_i && watched_q;
  assign joins   = message_i.kind == UpJoin;
  assign reports = joins || message_i.kind == UpArrive;
  assign sender  = Ranks'(1) << message_i.rank;
  assign arrived = message_i.arrived ? arrived_q | sender : arrived_q;
  assign grouped = message_i.group_arrived ? grouped_q | sender : grouped_q;
  assign exited  = message_i.exited ? exited_q | sender : exited_q;
  assign route   = joins && sender[me] ? {link_i, message_i.slot} : route_q;

  assign {size, group_size} = joined_q != '0 ? {size_q, group_size_q} : {message_i.cluster_size, message_i.group_size};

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
    selected_q <= rst_ni && select_i;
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
    if (rst_ni && message_valid_i) entry_is_read_first: assert (selected_q);
    if (rst_ni && here) begin
      if (joins) begin
        sm_launches_whole_clusters: assert ((sender & members & ~joined_q) != '0 && size <= Ranks &&
                                            group_size != '0 && size % group_size == '0);
        // A quiet cluster has had its releases.
        sm_restores_quiet_clusters: assert (!complete && !group_complete);
      end else begin
        sm_runs_started_blocks: assert (joined_q == members && (sender & members & ~left_q) != '0);
      end
      if (message_i.arrived) setup_blocks_report_once: assert ((reported_q & sender) == '0);
      setup_messages_are_well_formed: assert (message_i.kind <= UpLeave &&
          (reports || !(message_i.arrived || message_i.group_arrived || message_i.exited)));

      round_opens_when_complete: assert (opens == complete);
      group_opens_when_complete: assert ((releases && group_ranks[me]) == (group_complete && grouped[me]));
      if (releases) release_goes_to_its_ranks: assert (receivers[me] == (opens ? members[me] : group_ranks[me]));
      if (receivers[me] && members[me]) begin
        message_finds_its_block: assert ({links[me*LinkW+:LinkW], slots[me*SlotW+:SlotW]} == route);
      end
      if (opens) phases_differ_by_at_most_one: assert ((behind_q & ~exited) == '0);
      start_follows_the_last_join: assert ((receivers[me] && down.kind == DownStart) ==
                                           (joins && (joined_q | sender) == members && members[me]));
      drained_follows_the_last_leave: assert ((receivers[me] && down.kind == DownDrained) ==
                                              (ends && members[me]));
      if (message_i.kind == UpQuery) answer_goes_to_the_sender: assert (receivers == sender);
      if (message_i.kind == UpRemote) remote_goes_to_its_target: assert (receivers == 1 << message_i.target);

      block_arrives_a_phase_ahead: cover (message_i.arrived && (behind_q & ~exited) != '0);
      exit_opens_a_round: cover (opens && !message_i.arrived);
      group_opens_alone: cover (releases && !opens && group_ranks[me] && group_size == 2);
      cluster_drains: cover (ends && size == 2);
    end
  end
endmodule
