// Follows the context of one arbitrary slot, for one arbitrary warp, lane and named barrier of it, from its `load` or
// its `quiet` to its `resume` or `free`. All that time the state equals a copy of its words, which only a restore
// changes, and a save returns that copy. The other slots run on, and any time may pass between two words.
module cbar_unit_context import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic     clk_i,
  input logic     rst_ni,
  input cycle_t   time_i,
  input step_t    step,
  input warps_t   block,
  input command_t command,
  input event_t   event_o,
  input warps_t   held,
  input warps_t   gathering,
  input warps_t   syncing,
  input warps_t   named_wait,
  input warps_t   arrived,
  input warps_t   cluster_wait,
  input warps_t   group_wait,
  input warps_t   parked
);
  localparam int Parts = PartSyncKind + 1;
  localparam int KeyW  = AddressW - 3;

  (* anyconst *) slot_t            slot;
  (* anyconst *) warp_t            me;
  (* anyconst *) barrier_t         id;
  (* anyconst *) logic [LaneW-1:0] lane;

  assign u_cluster_barrier.u_rounds.watched              = slot;
  assign u_named_barriers.u_open.watched                 = slot;
  assign u_named_barriers.u_rounds.watched               = {slot, id};
  assign u_named_barriers.u_totals.u_rows.watched        = {slot, id};
  assign u_live_lanes.u_rows.watched                     = me;
  assign u_lane_gather.u_rows.watched                    = me;
  assign g_warp_sync.u_warp_sync.u_lanes.watched         = me;
  assign g_warp_sync.u_warp_sync.u_masks.u_masks.watched = me;
  assign g_warp_sync.u_warp_sync.u_masks.u_kinds.watched = me;
  assign g_mbarriers.u_parked_waits.u_rows.watched       = me;

  /////////////////////////////////////////////
  // The state, as docs/interfaces.md has it //
  /////////////////////////////////////////////

  round_t                      round;
  totals_t                     totals;
  gather_t                     gather;
  lanes_t [Lanes-1:0]          masks;
  logic [Lanes-1:0][KindW-1:0] kinds;
  logic [KeyW-1:0]             key, searched_key;
  cycle_t                      deadline;
  lanes_t                      parked_lanes;
  barrier_t                    wait_id;
  logic is_open, syncs, has_passed;

  assign is_open    = u_named_barriers.u_open.row_q[id];
  assign round      = is_open ? u_named_barriers.u_rounds.row_q : '0;
  assign totals     = is_open ? u_named_barriers.u_totals.u_rows.row_d : '0;
  assign gather     = gathering[me] ? u_lane_gather.u_rows.row_q : '0;
  assign syncs      = syncing[me] && g_warp_sync.u_warp_sync.u_lanes.row_q[lane];
  assign masks      = g_warp_sync.u_warp_sync.u_masks.u_masks.row_q;
  assign kinds      = g_warp_sync.u_warp_sync.u_masks.u_kinds.row_q;
  assign has_passed = g_mbarriers.u_parked_waits.passed_q[me];

  assign {key, deadline, parked_lanes} = parked[me] ? g_mbarriers.u_parked_waits.u_rows.row_q : '0;

  for (genvar b = 0; b < KeyW; b++) begin : g_key
    assign searched_key[b] = 1'(warps_t'(g_mbarriers.u_parked_waits.u_addresses.planes_q[b*Warps+:Warps]) >> me);
  end

  for (genvar b = 0; b < BarrierW; b++) begin : g_id
    assign wait_id[b] = named_wait[me] && 1'(warps_t'(u_named_barriers.u_wait_ids.planes_q[b*Warps+:Warps]) >> me);
  end

  // The `park` word has the deadline here, and the cycles to it at the ports.
  word_t [Parts-1:0] state, copy_q;

  always_comb begin
    state               = '0;
    state[PartBlock]    = u_cluster_barrier.u_rounds.row_q;
    state[PartNamed]    = {32'(round.tag), 3'(round.aligned), 13'(totals.sum), round.reduction, 7'(round.arrivals),
                           7'(round.target)};
    state[PartSeen]     = totals.seen;
    state[PartLive]     = !u_live_lanes.live_q[me] ? '0 : u_live_lanes.whole_q[me] ? {Lanes{1'b1}} :
                                                                                     u_live_lanes.u_rows.row_q;
    state[PartFlags]    = {group_wait[me], cluster_wait[me], u_cluster_barrier.owes_wait_q[me], arrived[me],
                           named_wait[me], 4'(wait_id)};
    state[PartGathered] = gather.lanes;
    state[PartGather]   = {32'(gather.tag), 8'(gather.aligned), 8'(gather.target), 8'(gather.id), 8'(gather.opcode)};
    state[PartVotes]    = gather.votes;
    state[PartSyncMask] = syncs ? masks[lane] : '0;
    state[PartSyncKind] = syncs ? kinds[lane] : '0;
    state[PartParked]   = parked_lanes;
    state[PartPark]     = {deadline, 8'(has_passed), 21'(key), 3'b0};
  end

  // The bits that a word can have.
  function automatic word_t bits_of(input part_e part);
    case (part)
      PartBlock:    return 64'hFFFF_FFFF;
      PartNamed:    return {32'({TagW{1'b1}}), 3'b1, 13'({SumW{1'b1}}), 2'b11, {2{7'({TallyW{1'b1}})}}};
      PartSeen:     return {BlockWarps{1'b1}};
      PartFlags:    return {5'h1F, 4'({BarrierW{1'b1}})};
      PartGather:   return {32'({TagW{1'b1}}), 8'b1, 8'({TallyW{1'b1}}), 8'({BarrierW{1'b1}}), 8'h1F};
      PartPark:     return {32'({CountW{1'b1}}), 8'b1, 21'({KeyW{1'b1}}), 3'b0};
      PartSyncKind: return {KindW{1'b1}};
      default:      return {Lanes{1'b1}};
    endcase
  endfunction

  // So that the words say all: what is in use has a word that is not zero.
  logic is_well_formed;

  assign is_well_formed = is_open == (state[PartNamed] != '0) && syncs == (state[PartSyncMask] != '0) &&
                          gathering[me] == ({state[PartGathered], state[PartGather], state[PartVotes]} != '0) &&
                          (parked[me] ? parked_lanes != '0 && searched_key == key : !has_passed);

  ///////////////
  // The steps //
  ///////////////

  part_e            part;
  word_t            word, expected_q, checked_q;
  logic [Parts-1:0] restored_q;
  cycle_t           remaining;
  logic here, loads, quiets, still_q, names_ours, saves, restores, saved_q, changes_warp;

  assign part       = command.part;
  assign word       = copy_q[part];
  assign remaining  = word[63:32] - time_i;
  assign here       = step.action != DoNothing && step.slot == slot;
  assign loads      = here && !still_q && block[me] && step.action == DoLoad;
  assign quiets     = here && !still_q && block[me] && step.action == DoDrained;
  assign names_ours = here && still_q && part < Parts && (part < PartLive || step.warp == me) &&
                      (!(part inside {PartNamed, PartSeen}) || step.id == id) &&
                      (!(part inside {PartSyncMask, PartSyncKind}) || LaneW'(command.item) == lane);
  assign saves      = names_ours && step.action == DoSave;
  assign restores   = names_ours && step.action == DoRestore;

  assign changes_warp = step.action inside {[DoExit:DoLaunch], [DoFollowGather:DoFollowNamed]} || g_mbarriers.parks ||
                        (step.action == DoRestore && part >= PartLive);

  always_ff @(posedge clk_i) begin
    still_q <= rst_ni && (loads || quiets || (still_q && !(here && step.action inside {DoResume, DoFree})));
    if (loads) {copy_q, restored_q} <= '0;
    if (quiets) {copy_q, restored_q} <= {state, {Parts{1'b1}}};
    if (restores) begin
      restored_q[part] <= 1'b1;
      case (part)
        PartBlock:   copy_q[PartBlock] <= command.data[15:0];
        PartSyncing: ;
        PartParked:  {copy_q[PartParked], copy_q[PartPark]} <= {command.data, time_i, 32'b0};
        PartPark:    copy_q[PartPark] <= {time_i + command.data[63:32], command.data[31:0]};
        default:     copy_q[part] <= command.data;
      endcase
    end

    saved_q    <= rst_ni && saves;
    expected_q <= word;
    checked_q  <= '1;
    case (part)
      PartBlock:   {expected_q[31:16], checked_q[31:16]} <= {16'(is_open) << id, 16'b1 << id};
      PartSyncing: {expected_q, checked_q} <= {64'(syncs) << lane, 64'b1 << lane};
      PartPark:    expected_q[63:32] <= parked[me] && signed'(remaining - 1'b1) >= 0 ? remaining : '0;
      default:     ;
    endcase
  end

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_context: assert (slot < Slots && me < Warps);
    if (rst_ni) begin
      // The proofs of the parts assert their shares of these two.
      if (loads) free_warp_has_no_state: assert (state[Parts-1:PartLive] == '0 && !gathering[me] && !syncing[me] &&
                                                 !parked[me] && !u_live_lanes.live_q[me]);
      if (quiets) state_is_well_formed: assert (is_well_formed);

      if (still_q && step.action inside {[DoExit:DoMbarrier], [DoFollowGather:DoFollowNamed]}) begin
        sm_leaves_the_block_still: assert (block[me] == here &&
            (here ? step.action inside {DoSave, DoRestore, DoResume, DoFree} : !(changes_warp && step.warp == me)));
      end
      if (restores) begin
        sm_restores_saved_words: assert (command.data != '0 && (command.data & ~bits_of(part)) == '0 &&
                                         (part != PartFlags || command.data[4] || command.data[3:0] == '0));
        sm_restores_in_order: assert (!restored_q[part] && (part != PartSeen || restored_q[PartNamed]) &&
            (part != PartSyncKind || restored_q[PartSyncMask]) && (part != PartPark || restored_q[PartParked]));
      end
      if (saves && part == PartPark && parked[me]) begin
        sm_saves_a_wait_in_time: assert (remaining < 2 ** CountW || remaining > 32'h8000_0000);
      end

      if (still_q) words_say_all: assert (is_well_formed);
      if (saved_q) save_gives_the_word: assert (((event_o.data ^ expected_q) & checked_q) == '0);

      restored_wait_is_saved_again: cover (saves && part == PartPark && remaining == 5 && !restored_q[PartLive]);

      if (still_q) begin
        lemma_still_warp_is_held: assert (held[me]);
        lemma_restored_words_are_in_use: assert ((!restored_q[PartNamed] || is_open || &restored_q) &&
                                                 (!restored_q[PartSyncMask] || syncs || &restored_q) &&
                                                 (!restored_q[PartParked] || parked[me] || &restored_q));
      end
    end
  end

  for (genvar p = 0; p < Parts; p++) begin : g_part
    always_ff @(posedge clk_i) begin
      if (rst_ni && still_q) begin
        state_is_what_was_restored: assert (state[p] == copy_q[p]);
        if (!restored_q[p]) lemma_other_words_are_zero: assert ((p == PartPark ? copy_q[p][31:0] : copy_q[p]) == '0);
      end
    end
  end
endmodule
