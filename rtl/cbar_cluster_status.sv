// Sums up a cluster's ranks by groups, for a status query or a probe. Combinational; zero unless it is enabled.
module cbar_cluster_status import cbar_pkg::*; #(
  parameter int Links = 16,  // Units on the interconnect: 1 to 16.
  `include "cbar_config.svh"
) (
  input  logic               enable_i,         // There is a question.
  input  cluster_entry_t     entry_i,          // The cluster.
  input  slots_t [Links-1:0] begun_i,          // For each slot, the parity of the rounds that it has begun.
  input  logic               past_round_i,     // The question is about a round that has ended.

  output logic [31:0]        status_o,         // The status word.
  output ranks_t             exited_groups_o   // Groups that have no live block.
);
  // The groups that have one of these ranks. Each size has its own fixed wiring, so nothing is divided.
  function automatic ranks_t groups_with(input ranks_t ranks, input blocks_t group_size);
    groups_with = '0;
    for (int size = 1; size <= Ranks; size++) begin
      if (group_size == SizeW'(size)) begin
        for (int group = 0; group < Ranks / size; group++) begin
          groups_with[group] |= (ranks >> group * size & ~({Ranks{1'b1}} << size)) != '0;
        end
      end
    end
  endfunction

  // The wires, spaced so that a link and a slot side by side are an index.
  logic [(1<<LinkW+SlotW)-1:0] wires;

  always_comb begin
    wires = '0;
    for (int l = 0; l < Links; l++) wires[l<<SlotW+:Slots] = begun_i[l];
  end

  rank_links_t links;
  rank_slots_t slots;
  ranks_t      members, live, begun, groups, all_arrived, some_arrived;

  assign links   = entry_i.links;
  assign slots   = entry_i.slots;
  assign members = ~({Ranks{1'b1}} << entry_i.cluster_size);
  assign live    = members & ~entry_i.exited;

  always_comb begin
    {begun, groups, all_arrived, some_arrived, exited_groups_o} = '0;
    if (enable_i) begin
      for (int r = 0; r < Ranks; r++) begun[r] = wires[{links[r*LinkW+:LinkW], slots[r*SlotW+:SlotW]}] != entry_i.phase;
      groups          = groups_with(members, entry_i.group_size);
      all_arrived     = groups & ~groups_with(live & ~entry_i.arrived, entry_i.group_size);
      some_arrived    = groups_with(entry_i.arrived | live & entry_i.joined & begun, entry_i.group_size);
      exited_groups_o = groups & ~groups_with(live, entry_i.group_size);
    end
  end

  assign status_o = past_round_i ? {2{16'(groups)}} : {16'(some_arrived), 16'(all_arrived)};

  logic unused;
  assign unused = ^entry_i;
endmodule
