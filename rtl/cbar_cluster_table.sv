// An entry for each cluster, and what each up message does to it. It combines blocks into groups and clusters, and says
// which down message follows and for which ranks. An entry is read while its step is selected and changed in the next
// cycle.
module cbar_cluster_table #(
  parameter int Links = 16
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic                             select_i,
  input  cbar_pkg::cluster_t               select_cluster_i,

  input  logic                             message_valid_i,  // For the entry that was selected in the cycle before.
  input  cbar_pkg::up_t                    message_i,
  input  logic [cbar_pkg::LinkW-1:0]       link_i,           // Where it came from.
  input  logic                             probe_i,          // The same entry is probed instead.
  input  logic [Links*cbar_pkg::Slots-1:0] begun_i,

  output logic                             send_o,
  output cbar_pkg::multicast_t             multicast_o,
  output logic                             reply_valid_o,
  output cbar_pkg::cluster_reply_t         reply_o
);
  localparam int Ranks    = cbar_pkg::Ranks;
  localparam int LinkW    = cbar_pkg::LinkW;
  localparam int SlotW    = cbar_pkg::SlotW;
  localparam int Clusters = Links * cbar_pkg::Slots;
  localparam int RowW     = $clog2(Clusters);

  cbar_pkg::cluster_entry_t row, entry;
  logic [Clusters-1:0]      used_q;
  logic [RowW-1:0]          index_q;
  logic in_use, frees;

  cbar_ram #(.Width($bits(row)), .Depth(Clusters)) u_entries (
    .clk_i,
    .read_i(select_i), .read_row_i(RowW'(select_cluster_i)), .read_data_o(row),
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

  cbar_pkg::ranks_t exited_groups;
  logic [31:0]      status;
  logic             queries;

  assign queries = message_valid_i && message_i.kind == cbar_pkg::UpQuery;

  cbar_cluster_status #(.Links(Links)) u_status (
    .enable_i(queries || probe_i || reply_valid_o), .entry_i(row), .begun_i,
    .past_round_i(queries && message_i.phase != row.phase),
    .status_o(status), .exited_groups_o(exited_groups)
  );

  //////////////
  // Messages //
  //////////////

  // The ranks in the same group as this one.
  function automatic logic [Ranks-1:0] group_of(input logic [cbar_pkg::RankW-1:0] rank,
                                                input logic [cbar_pkg::SizeW-1:0] group_size);
    group_of = '0;
    for (int size = 1; size <= Ranks; size++) begin
      if (group_size == cbar_pkg::SizeW'(size)) begin
        for (int first = 0; first + size <= Ranks; first += size) begin
          if (first == 0 || rank >= cbar_pkg::RankW'(first)) group_of = ~({Ranks{1'b1}} << size) << first;
        end
      end
    end
  endfunction

  cbar_pkg::rank_links_t links;
  cbar_pkg::rank_slots_t slots;
  cbar_pkg::ranks_t      sender, members, group, receivers;
  cbar_pkg::down_t       down;

  assign sender = Ranks'(1) << message_i.rank;

  always_comb begin
    {entry, links, slots, members, group, receivers, down, frees} = '0;
    if (message_valid_i) begin
      if (in_use) entry = row;
      else {entry.phase, entry.cluster_size, entry.group_size} =
           {message_i.phase, message_i.cluster_size, message_i.group_size};

      members = ~({Ranks{1'b1}} << entry.cluster_size);
      if (message_i.arrived) entry.arrived |= sender;
      if (message_i.group_arrived) entry.group_arrived |= sender;
      if (message_i.exited) entry.exited |= sender;

      case (message_i.kind)
        cbar_pkg::UpJoin: begin
          {links, slots} = {entry.links, entry.slots};
          for (int r = 0; r < Ranks; r++) begin
            if (sender[r]) begin
              links[r*LinkW+:LinkW] = link_i;
              slots[r*SlotW+:SlotW] = message_i.slot;
            end
          end
          {entry.links, entry.slots} = {links, slots};
          entry.joined |= sender;
          down.kind = cbar_pkg::DownStart;
          if (entry.joined == members) receivers = members;
        end
        cbar_pkg::UpArrive: begin
          group       = group_of(message_i.rank, row.group_size);
          down.kind   = cbar_pkg::DownRelease;
          down.opened = entry.arrived != '0 && (entry.arrived | entry.exited) == members;
          if ((group & ~entry.group_arrived & ~entry.exited) == '0) down.group_ranks = group & entry.group_arrived;
          entry.group_arrived &= ~down.group_ranks;
          if (down.opened) {entry.phase, entry.arrived} = {!row.phase, Ranks'(0)};
          receivers = down.opened ? members : down.group_ranks;
        end
        cbar_pkg::UpQuery: begin
          down.kind   = cbar_pkg::DownAnswer;
          down.status = status;
          down.errand = message_i.errand;
          receivers   = sender;
        end
        cbar_pkg::UpRemote: begin
          down.kind   = cbar_pkg::DownRemote;
          down.origin = message_i.rank;
          down.errand = message_i.errand;
          receivers   = Ranks'(1) << message_i.target;
        end
        cbar_pkg::UpFault: begin
          down.kind = cbar_pkg::DownFreeze;
          receivers = members;
        end
        default: begin
          entry.left |= sender;
          down.kind = cbar_pkg::DownDrained;
          frees     = entry.left == members;
          if (frees) receivers = members;
        end
      endcase
    end
  end

  assign send_o      = receivers != '0;
  assign multicast_o = {receivers, entry.links, entry.slots, down};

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
    if (reply_valid_o && in_use) begin
      reply_o = {1'b1, row.phase, row.cluster_size, row.group_size, row.joined, row.arrived, row.group_arrived,
                 row.exited, exited_groups, status_q, row.links, row.slots};
    end
  end

  logic unused;
  assign unused = ^{message_i, select_cluster_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && select_i) sm_names_real_clusters: assert (32'(select_cluster_i) < Clusters);
    if (rst_ni && message_valid_i) begin
      if (message_i.kind != cbar_pkg::UpJoin) begin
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
