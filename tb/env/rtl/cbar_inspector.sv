// Lets Engine::inspect read a unit's state without a cycle passing. It is bound into every unit, and inspector.cpp is
// its other half. A record's fields are in the order of sc_models/ports/fields.h.
module cbar_inspector import cbar_pkg::*; #(
  `include "cbar_config.svh"
) ();
  typedef longint unsigned answer_t[20];

  export "DPI-C" function cbar_inspect;

  // A SlotState, the open barriers, and then a WarpSets of inspector.cpp.
  function automatic void describe_slot(input slot_t slot, output answer_t answer);
    place_t place = u_context_port.u_placements.rows_q[slot];
    warps_t intricate = ~(u_live_lanes.live_q & u_live_lanes.whole_q) | u_lane_gather.gathering_o |
                        u_warp_sync.syncing_o | u_parked_waits.parked_o | u_parked_waits.passed_q;
    answer[0:15] = '{
        64'(u_context_port.occupied_o[slot]), 64'(u_context_port.frozen_o[slot]),
        64'(place.cluster), 64'(place.rank), 64'(place.cluster_size), 64'(place.group_size), 64'(place.warps),
        64'(u_cluster_barrier.u_rounds.rows_q[slot]), 64'(u_named_barriers.u_open.rows_q[slot]),
        64'({Lanes{1'b1}}), 64'(intricate), 64'(u_named_barriers.waiting_o),
        64'(u_cluster_barrier.arrived_o), 64'(u_cluster_barrier.owes_wait_q),
        64'(u_cluster_barrier.cluster_wait_o), 64'(u_cluster_barrier.group_wait_o)};
    for (int b = 0; b < BarrierW; b++) answer[16+b] = 64'(u_named_barriers.u_wait_ids.planes_q[b*Warps+:Warps]);
  endfunction

  function automatic void describe_round(input slot_t slot, input barrier_t id, output answer_t answer);
    round_t round = u_named_barriers.u_rounds.rows_q[{slot, id}];
    answer[0:6] = '{
        64'(round.target), 64'(round.arrivals), 64'(round.reduction), 64'(round.aligned), 64'(round.sum),
        64'(round.tag), 64'(round.seen)};
  endfunction

  // The live lanes, a GatherState, a ParkState with the deadline for the cycles that remain, and the syncing lanes.
  function automatic void describe_warp(input warp_t warp, output answer_t answer);
    lanes_t   live = '0, syncing = '0, parked = '0;
    gather_t  gather = '0;
    address_t address = '0;
    cycle_t   deadline = '0;
    if (u_live_lanes.live_q[warp]) live = u_live_lanes.whole_q[warp] ? '1 : u_live_lanes.u_rows.rows_q[warp];
    if (u_lane_gather.gathering_o[warp]) gather = u_lane_gather.u_rows.rows_q[warp];
    if (u_warp_sync.syncing_o[warp]) syncing = u_warp_sync.u_lanes.rows_q[warp];
    if (u_parked_waits.parked_o[warp]) {address[AddressW-1:3], deadline, parked} = u_parked_waits.u_rows.rows_q[warp];
    answer[0:12] = '{
        64'(live),
        64'(gather.lanes), 64'(gather.votes), 64'(gather.opcode), 64'(gather.id), 64'(gather.target),
        64'(gather.aligned), 64'(gather.tag),
        64'(parked), 64'(address), 64'(deadline), 64'(u_parked_waits.passed_q[warp]),
        64'(syncing)};
  endfunction

  // The questions are those of `Question` in inspector.cpp.
  function automatic void cbar_inspect(input int question, input int row, input int item, output answer_t answer);
    case (question)
      0:       describe_slot(slot_t'(row), answer);
      1:       describe_round(slot_t'(row), barrier_t'(item), answer);
      2:       describe_warp(warp_t'(row), answer);
      default: answer[0:1] = '{64'(u_warp_sync.u_masks.rows_q[warp_t'(row)][item*Lanes+:Lanes]),
                               64'(u_warp_sync.u_kinds.rows_q[warp_t'(row)][item*KindW+:KindW])};
    endcase
  endfunction
endmodule

bind cbar_unit cbar_inspector #(`CBAR_CONFIG) u_inspector ();
