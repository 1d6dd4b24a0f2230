// Moves one warp, one named barrier and the round count from one slot of a unit to another, word by word, and compares
// what the parts then see. The unit is never reset, so it starts in any state. Its inbox and sequencer are cut out, and
// this module supplies the steps.
module cbar_save_restore import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic clk_i
);
  localparam int KeyW  = AddressW - 3;
  localparam int Words = PartPark + Lanes;  // One for each part, but one `sync_mask` for each lane.

  // Each turn has two cycles: one for the old placement, and one for the new.
  localparam int Look = 0, FirstWord = 1, Compare = FirstWord + Words;

  (* anyconst *) slot_t         old_slot;
  (* anyconst *) slot_t         new_slot;
  (* anyconst *) warp_t         old_warp;
  (* anyconst *) warp_t         new_warp;
  (* anyconst *) barrier_t      id;
  (* anyconst *) logic [$clog2(Lanes)-1:0] lane;
  (* anyconst *) cycle_t        old_time;
  (* anyconst *) cycle_t        new_time;

  logic [5:0] cycle_q = '0;  // A step is selected in one cycle and executes in the next.
  logic [4:0] turn;
  logic       is_new;

  assign {turn, is_new} = cycle_q - 1'b1;

  event_t answer;

  cbar_unit #(`CBAR_CONFIG) u (.clk_i, .rst_ni(1'b1), .time_i(is_new ? new_time : old_time), .event_o(answer));

  ///////////////
  // The steps //
  ///////////////

  step_t      next, step, step_q;
  command_t   command;
  logic [4:0] word;

  always_comb begin
    next = '{action: DoSave, slot: cycle_q[0] ? new_slot : old_slot, warp: cycle_q[0] ? new_warp : old_warp, id: id};
    if (cycle_q[0] && cycle_q[5:1] == Look) next.action = DoLoad;
    else if (cycle_q[0] && cycle_q[5:1] < Compare) next.action = DoRestore;

    // The parts in the order of their enumerators, as ContextReader reads them. A word of zero is not restored.
    word         = turn - 5'(FirstWord);
    command      = '0;
    command.data = answer.data;
    if (turn == Look || turn >= Compare) command.part = PartFlags;
    else if (word < PartSyncMask) command.part = part_e'(word);
    else if (word >= PartSyncMask + Lanes) command.part = part_e'(word - Lanes + 1);
    else {command.part, command.item} = {PartSyncMask, 6'(word - PartSyncMask)};

    step = step_q;
    if (cycle_q == '0 || (step_q.action == DoRestore && answer.data == '0)) step.action = DoNothing;
  end

  always_ff @(posedge clk_i) {cycle_q, step_q} <= {cycle_q + 1'b1, next};

  assign u.next = next;
  assign u.step = step;
  assign u.warp = Warps'(1) << step.warp;
  assign u.command = command;

  ////////////////////////////////////////////////
  // What the parts see of a step's warp and id //
  ////////////////////////////////////////////////

  round_t             round;
  totals_t            totals;
  gather_t            gather;
  lanes_t             syncing, maskless, parked_lanes;
  lanes_t [Lanes-1:0] masks;
  logic [KeyW-1:0]    key;
  cycle_t             deadline;
  logic is_open, has_passed;

  assign is_open    = u.u_named_barriers.is_open;
  assign round      = u.u_named_barriers.round;
  assign totals     = is_open ? u.u_named_barriers.u_totals.u_rows.u_ram.rows_q[{step.slot, id}] : '0;
  assign gather     = u.u_lane_gather.gather;
  assign syncing    = u.g_warp_sync.u_warp_sync.waiting;
  assign masks      = u.g_warp_sync.u_warp_sync.u_masks.masks;
  assign has_passed = u.g_mbarriers.u_parked_waits.has_passed;

  assign {key, deadline, parked_lanes} = u.g_mbarriers.u_parked_waits.row;

  always_comb for (int l = 0; l < Lanes; l++) maskless[l] = syncing[l] && masks[l] == '0;

  logic [63:0] block_view, round_view, gather_view, sync_view, park_view, warp_view;
  cycle_t      remaining;
  lanes_t      lane_mask;
  logic is_parked, timed_out;

  assign lane_mask = masks[lane];
  assign is_parked = u.g_mbarriers.u_parked_waits.is_parked;
  assign timed_out = reached(old_time, deadline);
  assign remaining = is_parked && !timed_out ? deadline - old_time : '0;

  assign block_view  = u.rounds;
  assign round_view  = {is_open, round, totals};
  assign gather_view = {u.u_lane_gather.gathering, gather};
  assign sync_view   = {syncing, syncing[lane] ? lane_mask : Lanes'(0)};
  assign park_view   = {is_parked, has_passed, is_parked ? {key, parked_lanes} : (KeyW + Lanes)'(0)};
  assign warp_view   = {u.live_lanes, u.named_wait[step.warp], u.u_named_barriers.wait_id, u.owes_wait,
                        u.arrived[step.warp], u.cluster_wait[step.warp], u.group_wait[step.warp]};

  // The end of a phase searches a second copy of the address.
  logic [KeyW-1:0] searched_key;

  always_comb begin
    for (int b = 0; b < KeyW; b++) begin
      searched_key[b] = u.g_mbarriers.u_parked_waits.u_addresses.planes_q[b*Warps+new_warp];
    end
  end

  logic [6*64-1:0] view, view_q;
  logic [23:0]     remaining_q;

  assign view = {block_view, round_view, gather_view, sync_view, park_view, warp_view};

  always_ff @(posedge clk_i) begin
    if (turn == Look && !is_new) {view_q, remaining_q} <= {view, remaining[23:0]};
  end

  always_comb begin
    setup_places_differ: assert (old_slot != new_slot && old_warp != new_warp);
    if (turn == Look && is_new) begin
      setup_new_warp_is_free: assert ({gather_view, sync_view, park_view, warp_view} == '0);
    end
    if (turn == Look && !is_new) begin
      setup_state_is_well_formed: assert ((!is_open || round.arrivals != '0) &&
          (!u.u_lane_gather.gathering || gather.lanes != '0) && remaining[31:24] == '0 &&
          maskless == '0 && (is_parked ? parked_lanes != '0 : !has_passed));
    end

    if (turn == Compare && !is_new) save_changes_nothing: assert (view == view_q);
    if (turn == Compare && is_new) begin
      restore_gives_the_saved_state: assert (view == view_q &&
                                             (!is_parked || searched_key == key));
      if (is_parked) restore_keeps_the_time_out: assert (deadline == new_time + remaining_q);

      every_word_is_in_use: cover (totals.seen != '0 && gather.votes != '0 && sync_view != '0 && remaining_q != '0 &&
                                   u.u_named_barriers.wait_id != '0 && u.rounds != '0);
    end
  end
endmodule
