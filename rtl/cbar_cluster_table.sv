// An entry for each cluster, and what each up message does to it. It combines blocks into groups and clusters, and says
// which down message follows and for which ranks. An entry is read while its step is selected and changed in the next
// cycle.
module cbar_cluster_table import cbar_pkg::*; #(
  parameter int Links = 16,  // Units on the interconnect: 1 to 16.
  `include "cbar_config.svh"
) (
  input  logic               clk_i,             // Everything acts on its rising edge.
  input  logic               rst_ni,            // Synchronous, active low.

  input  logic               select_i,          // A step is being selected.
  input  cluster_t           select_cluster_i,  // The entry that it needs.

  input  logic               message_valid_i,   // A message executes on that entry, a cycle later.
  input  up_t                message_i,         // The message.
  input  logic [LinkW-1:0]   link_i,            // Where it came from.
  input  logic               probe_i,           // The same entry is probed instead.
  input  slots_t [Links-1:0] begun_i,           // For each slot, the parity of the rounds that it has begun.

  output logic               send_o,            // A down message follows.
  output multicast_t         multicast_o,       // That message and its receivers.
  output logic               reply_valid_o,     // The reply to a probe.
  output cluster_reply_t     reply_o,           // The cluster's state.
  output logic               parity_error_o     // The entry has a flipped bit.
);
  localparam int Clusters = Links * Slots;
  localparam int RowW     = $clog2(Clusters);

  cluster_entry_t      row, entry;
  logic [Clusters-1:0] used_q;
  logic [RowW-1:0]     index_q;
  logic in_use, frees, group_opens, sends;

  cbar_parity_ram #(.Width($bits(row)), .Depth(Clusters), .HasParity(HasParity)) u_entries (
    .clk_i,
    .read_i(select_i), .read_row_i(RowW'(select_cluster_i)), .read_data_o(row),
    .in_use_i((message_valid_i || probe_i) && in_use), .error_o(parity_error_o),
    .write_i(message_valid_i), .write_row_i(index_q), .write_data_i(entry)
  );

  assign in_use = used_q[index_q];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) used_q <= '0;
    else if (message_valid_i) used_q[index_q] <= !frees;
    if (select_i) index_q <= RowW'(select_cluster_i);
  end

  ////////////
  // Status //
  ////////////

  ranks_t      exited_groups;
  logic [31:0] status;
  logic        queries;

  assign queries = message_valid_i && message_i.kind == UpQuery;

  cbar_cluster_status #(.Links(Links), `CBAR_CONFIG) u_status (
    .enable_i(HasGroups && (queries || probe_i || reply_valid_o)), .entry_i(row), .begun_i,
    .past_round_i(queries && message_i.phase != row.phase),
    .status_o(status), .exited_groups_o(exited_groups)
  );

  //////////////
  // Messages //
  //////////////

  // The ranks in the same group as this one.
  function automatic ranks_t group_of(input rank_t rank, input blocks_t group_size);
    group_of = '0;
    for (int size = 1; size <= Ranks; size++) begin
      if (group_size == SizeW'(size)) begin
        for (int first = 0; first + size <= Ranks; first += size) begin
          if (first == 0 || rank >= RankW'(first)) group_of = ~({Ranks{1'b1}} << size) << first;
        end
      end
    end
  endfunction

  ranks_t  sender, members, group, receivers;
  report_t report;
  down_t   down;

  assign sender = Ranks'(1) << message_i.rank;
  assign report = '{arrived: message_i.arrived, group_arrived: message_i.group_arrived, exited: message_i.exited};

  function automatic cluster_entry_t with_report(input cluster_entry_t earlier, input report_t told, input ranks_t by);
    with_report = earlier;
    if (told.arrived) with_report.arrived |= by;
    if (told.group_arrived) with_report.group_arrived |= by;
    if (told.exited) with_report.exited |= by;
    if (!HasGroups) with_report.group_arrived = '0;
  endfunction

  always_comb begin
    {entry, members, group, receivers, down, frees, group_opens} = '0;
    sends = 1'b1;
    if (message_valid_i) begin
      entry   = with_report(row, report, sender);
      members = ~({Ranks{1'b1}} << row.cluster_size);

      case (message_i.kind)
        UpJoin: begin
          // Only a join can find the entry free, so no other message waits to learn that.
          if (!in_use) begin
            entry = '{phase: message_i.phase, cluster_size: message_i.cluster_size, group_size: message_i.group_size,
                      default: '0};
            entry = with_report(entry, report, sender);
          end
          for (int r = 0; r < Ranks; r++) begin
            if (sender[r]) begin
              entry.links[r*LinkW+:LinkW] = link_i;
              entry.slots[r*SlotW+:SlotW] = message_i.slot;
            end
          end
          entry.joined |= sender;
          down.kind = DownStart;
          receivers = in_use ? members : sender;
          sends     = in_use ? (row.joined | sender) == members : message_i.cluster_size == 1;
        end
        UpArrive: begin
          group       = group_of(message_i.rank, row.group_size);
          down.kind   = DownRelease;
          down.opened = entry.arrived != '0 && (entry.arrived | entry.exited) == members;
          group_opens = (group & ~entry.group_arrived & ~entry.exited) == '0 && (group & entry.group_arrived) != '0;
          sends       = down.opened || group_opens;
          if (group_opens) down.group_ranks = group & entry.group_arrived;
          entry.group_arrived &= ~down.group_ranks;
          if (down.opened) begin
            entry.phase   = !row.phase;
            entry.arrived = '0;
          end
          receivers = down.opened ? members : down.group_ranks;
        end
        UpQuery: begin
          down.kind   = DownAnswer;
          down.status = status;
          receivers   = sender;
          if (HasGroups) begin
            down.errand.warp  = message_i.errand.warp;
            down.errand.lanes = message_i.errand.lanes;
          end
        end
        UpRemote: begin
          down.kind   = DownRemote;
          down.origin = message_i.rank;
          down.errand = HasMbarriers ? message_i.errand : '0;
          receivers   = Ranks'(1) << message_i.target;
        end
        UpFault: begin
          down.kind = DownFreeze;
          receivers = members;
        end
        default: begin
          entry.left |= sender;
          down.kind = DownDrained;
          frees     = entry.left == members;
          receivers = members;
          sends     = frees;
        end
      endcase
    end
  end

  assign send_o      = message_valid_i && sends;
  assign multicast_o = '{ranks: receivers, links: entry.links, slots: entry.slots, message: down};

  ////////////
  // Probes //
  ////////////

  // No step executes in the cycle after a probe, so the row still stands. The status is kept because `begun` moves on.
  logic [31:0] status_q;

  always_ff @(posedge clk_i) begin
    reply_valid_o <= rst_ni && probe_i;
    if (probe_i) status_q <= status;
  end

  always_comb begin
    reply_o = '0;
    if (HasSnapshots && reply_valid_o && in_use) begin
      reply_o = '{valid: 1'b1, phase: row.phase, cluster_size: row.cluster_size, group_size: row.group_size,
                  joined: row.joined, arrived: row.arrived, group_arrived: row.group_arrived, exited: row.exited,
                  exited_groups: exited_groups, status: status_q, links: row.links, slots: row.slots};
    end
  end

  logic unused;
  assign unused = ^{message_i, select_cluster_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && select_i) sm_names_real_clusters: assert (32'(select_cluster_i) < Clusters);
    if (rst_ni && message_valid_i) begin
      if (message_i.kind != UpJoin) begin
        // A block speaks only between its cluster's start and its own leave.
        senders_are_present: assert (in_use && row.joined == members && (row.left & sender) == '0);
        // A block reports once a round, so phases in a cluster never differ by more than one.
        if (message_i.arrived) one_arrival_a_round: assert ((row.arrived & sender) == '0);
        if (message_i.group_arrived) one_group_arrival_a_round: assert ((row.group_arrived & sender) == '0);
      end else if (in_use) begin
        // This also fails if a cluster id is reused too soon.
        sm_joins_each_rank_once: assert ((row.joined & sender) == '0);
        sm_agrees_on_the_cluster: assert ({row.phase, row.cluster_size, row.group_size} ==
                                          {message_i.phase, message_i.cluster_size, message_i.group_size});
      end
    end
  end
`endif
endmodule
