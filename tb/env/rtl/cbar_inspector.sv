// Lets Engine::inspect read a unit's state without a cycle passing. It is bound into every unit, and inspector.cpp is
// its other half. A record's fields are in the order of sc_models/ports/fields.h.
module cbar_inspector import cbar_pkg::*; #(
  `include "cbar_config.svh"
) ();
  typedef longint unsigned answer_t[20];

  export "DPI-C" function cbar_inspect;

  // The parts that may be left out.
  if (HasWarpSync) begin : g_sync
    function automatic lanes_t lanes(input warp_t warp);
      return cbar_unit.syncing[warp] ? Lanes'(g_warp_sync.u_warp_sync.u_lanes.u_ram.rows_q[warp]) : '0;
    endfunction

    function automatic lanes_t mask(input warp_t warp, input int lane);
      return g_warp_sync.u_warp_sync.u_masks.u_masks.u_ram.rows_q[warp][g_pointer.of(warp, lane)*Lanes+:Lanes];
    endfunction

    function automatic logic [KindW-1:0] kind(input warp_t warp, input int lane);
      return g_warp_sync.u_warp_sync.u_masks.u_kinds.u_ram.rows_q[warp][lane*KindW+:KindW];
    endfunction
  end else begin : g_sync
    function automatic lanes_t lanes(input warp_t warp); return '0; endfunction
    function automatic lanes_t mask(input warp_t warp, input int lane); return '0; endfunction
    function automatic logic [KindW-1:0] kind(input warp_t warp, input int lane); return '0; endfunction
  end

  if (HasWarpSync && SyncMasks < Lanes) begin : g_pointer
    localparam int MaskW = $clog2(SyncMasks);

    function automatic int of(input warp_t warp, input int lane);
      return int'(g_warp_sync.u_warp_sync.u_masks.g_shared.u_pointers.u_ram.rows_q[warp][lane*MaskW+:MaskW]);
    endfunction
  end else begin : g_pointer
    function automatic int of(input warp_t warp, input int lane); return lane; endfunction
  end

  typedef struct packed {
    logic                passed;
    logic [AddressW-1:3] address;
    cycle_t              deadline;
    lanes_t              lanes;
  } park_t;

  if (HasMbarriers) begin : g_park
    function automatic park_t of(input warp_t warp);
      return {g_mbarriers.u_parked_waits.passed_q[warp],
              g_mbarriers.u_parked_waits.u_rows.u_ram.rows_q[warp][$bits(park_t)-2:0]};
    endfunction
  end else begin : g_park
    function automatic park_t of(input warp_t warp); return '0; endfunction
  end

  // A SlotState, the open barriers, and then a WarpSets of inspector.cpp.
  function automatic void describe_slot(input slot_t slot, output answer_t answer);
    place_t place = PlaceW'(u_context_port.u_placements.u_ram.rows_q[slot]);
    warps_t intricate = ~(u_live_lanes.live_q & u_live_lanes.whole_q) | u_lane_gather.gathering_o |
                        cbar_unit.syncing | cbar_unit.parked;
    answer[0:15] = '{
        64'(u_context_port.occupied_o[slot]), 64'(u_context_port.frozen_o[slot]),
        64'(place.cluster), 64'(place.rank), 64'(place.cluster_size), 64'(place.group_size), 64'(place.warps),
        64'(u_cluster_barrier.u_rounds.u_ram.rows_q[slot][15:0]),
        64'(u_named_barriers.u_open.u_ram.rows_q[slot][Barriers-1:0]),
        64'({Lanes{1'b1}}), 64'(intricate), 64'(u_named_barriers.waiting_o),
        64'(u_cluster_barrier.arrived_o), 64'(u_cluster_barrier.owes_wait_q),
        64'(u_cluster_barrier.cluster_wait_o), 64'(u_cluster_barrier.group_wait_o)};
    for (int b = 0; b < BarrierW; b++) answer[16+b] = 64'(u_named_barriers.u_wait_ids.planes_q[b*Warps+:Warps]);
  endfunction

  function automatic void describe_round(input slot_t slot, input barrier_t id, output answer_t answer);
    round_t  round  = $bits(round_t)'(u_named_barriers.u_rounds.u_ram.rows_q[{slot, id}]);
    totals_t totals = $bits(totals_t)'(u_named_barriers.u_totals.u_rows.u_ram.rows_q[{slot, id}]);
    // The totals are written a cycle after the step.
    if (u_named_barriers.u_totals.writes && u_named_barriers.u_totals.row_q == {slot, id}) begin
      totals = u_named_barriers.u_totals.totals;
    end
    answer[0:6] = '{
        64'(round.target), 64'(round.arrivals), 64'(round.reduction), 64'(round.aligned), 64'(totals.sum),
        64'(round.tag), 64'(totals.seen)};
  endfunction

  // The live lanes, a GatherState, a ParkState with the deadline for the cycles that remain, and the syncing lanes.
  function automatic void describe_warp(input warp_t warp, output answer_t answer);
    lanes_t  live = '0;
    gather_t gather = '0;
    park_t   park = '0;
    if (u_live_lanes.live_q[warp]) begin
      live = u_live_lanes.whole_q[warp] ? '1 : Lanes'(u_live_lanes.u_rows.u_ram.rows_q[warp]);
    end
    if (u_lane_gather.gathering_o[warp]) gather = $bits(gather_t)'(u_lane_gather.u_rows.u_ram.rows_q[warp]);
    if (cbar_unit.parked[warp]) park = g_park.of(warp);
    answer[0:12] = '{
        64'(live),
        64'(gather.lanes), 64'(gather.votes), 64'(gather.opcode), 64'(gather.id), 64'(gather.target),
        64'(gather.aligned), 64'(gather.tag),
        64'(park.lanes), 64'({park.address, 3'd0}), 64'(park.deadline), 64'(park.passed),
        64'(g_sync.lanes(warp))};
  endfunction

  // The questions are those of `Question` in inspector.cpp.
  function automatic void cbar_inspect(input int question, input int row, input int item, output answer_t answer);
    case (question)
      0:       describe_slot(slot_t'(row), answer);
      1:       describe_round(slot_t'(row), barrier_t'(item), answer);
      2:       describe_warp(warp_t'(row), answer);
      default: answer[0:1] = '{64'(g_sync.mask(warp_t'(row), item)), 64'(g_sync.kind(warp_t'(row), item))};
    endcase
  endfunction
endmodule

bind cbar_unit cbar_inspector #(`CBAR_CONFIG) u_inspector ();
