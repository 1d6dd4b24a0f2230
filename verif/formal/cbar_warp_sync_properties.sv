// Follows the lanes of one arbitrary warp that wait under one arbitrary mask and kind, among any others.
module cbar_warp_sync_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input step_t      next_i,
  input step_t      step_i,
  input warps_t     warp_i,
  input warps_t     block_i,
  input operation_t op_i,
  input command_t   command_i,
  input lanes_t     live_i,
  input wake_t      wake_o,
  input exception_t exception_o,
  input follow_up_t follow_up_o,
  input warps_t     syncing_o,
  input lanes_t     unchecked_q,
  input lanes_t     unchecked_d,
  input lanes_t     peers
);
  localparam int Masks = SyncMasks < Lanes ? SyncMasks : Lanes;

  (* anyconst *) lanes_t     mask;
  (* anyconst *) logic [7:0] kind;

  warp_t  warp;
  lanes_t live, came_q, came;
  logic here, frees, joins, complete, wakes, is_followed;

  cbar_step_contract #(.FollowUp(DoFollowSync), `CBAR_CONFIG) u_steps (.follow_up_i(follow_up_o), .checked_i('1), .*);
  cbar_lane_contract #(`CBAR_CONFIG) u_live (.warp_o(warp), .here_o(here), .frees_o(frees), .live_o(live), .*);

  assign joins    = here && step_i.action == DoWarpSync && op_i.mask == mask && !exception_o.raised &&
                    kind == (op_i.opcode == OpCollective ? op_i.id : '0);
  assign came     = joins ? came_q | op_i.lanes : came_q;
  assign complete = came != '0 && (mask & live & ~came) == '0;
  assign wakes    = here && wake_o.warps != '0 && (wake_o.lanes & came) != '0;

  assign is_followed = u_steps.pending.action == DoFollowSync && u_steps.pending.warp == warp;

  always_ff @(posedge clk_i) came_q <= !rst_ni || frees || wakes ? '0 : came;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (wakes) sync_release_is_not_early: assert (complete);
      if (joins && complete) last_lane_ends_the_sync: assert (wakes);
      if (wakes) sync_release_wakes_its_lanes: assert (wake_o.lanes == came);
      if (wake_o.warps != '0) sync_release_wakes_its_warp: assert (wake_o.warps == warp_i);
      // A mask stays complete only while the follow-ups of an exit have yet to look at it.
      if (came_q != '0 && (mask & live & ~came_q) == '0) begin
        sync_release_is_not_lost: assert (is_followed && (came_q & ~unchecked_q) == '0);
      end
      // Each leaves fewer lanes to look at.
      if (here && step_i.action == DoFollowSync) begin
        follow_ups_come_to_an_end: assert ((unchecked_q & peers) != '0 &&
                                           (unchecked_d & ~(unchecked_q & ~peers)) == '0);
      end

      second_lane_ends_a_sync: cover (wakes && joins && came_q != '0 && came[Lanes-1]);
      exit_ends_a_sync: cover (wakes && !joins);
    end
  end

  assign u_lanes.watched         = warp;
  assign u_masks.u_masks.watched = warp;
  assign u_masks.u_kinds.watched = warp;

  lanes_t [Masks-1:0]          masks;
  logic [Lanes-1:0][KindW-1:0] kinds;
  logic [Masks-1:0]            is_mask;
  lanes_t                      waiting, has_mask, has_kind;
  logic rows_stand, compares_ours;

  assign masks   = u_masks.u_masks.row_q;
  assign kinds   = u_masks.u_kinds.row_q;
  assign waiting = syncing_o[warp] ? u_lanes.row_q : '0;

  assign compares_ours = u_masks.mask_i == mask && u_masks.kind_i == kind;

  always_comb begin
    for (int m = 0; m < Masks; m++) is_mask[m] = masks[m] == mask;
    for (int l = 0; l < Lanes; l++) has_kind[l] = kinds[l] == kind;
  end

  if (SyncMasks < Lanes) begin : g_shared
    logic [Lanes-1:0][$clog2(Masks)-1:0] pointers;
    logic [Masks-1:0]                    used;
    logic                                has_twins;

    assign u_masks.g_shared.u_pointers.watched = warp;

    assign pointers   = u_masks.g_shared.u_pointers.row_q;
    assign rows_stand = {u_masks.masks, u_masks.kinds, u_masks.pointers} == {masks, kinds, pointers};

    always_comb begin
      {used, has_twins} = '0;
      for (int l = 0; l < Lanes; l++) begin
        has_mask[l] = is_mask[pointers[l]];
        used       |= Masks'(waiting[l]) << pointers[l];
      end
      for (int m = 0; m < Masks; m++) begin
        for (int n = 0; n < m; n++) has_twins |= used[m] && used[n] && masks[m] == masks[n];
      end
    end

    always_ff @(posedge clk_i) if (rst_ni) lemma_masks_differ: assert (!has_twins);
  end else begin : g_own
    assign has_mask   = is_mask;
    assign rows_stand = {u_masks.masks, u_masks.kinds} == {masks, kinds};
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      free_warp_has_no_state: assert (u_steps.taken_q[warp] || (live == '0 && !syncing_o[warp]));
      state_is_well_formed: assert ((came_q & ~mask) == '0 && syncing_o[warp] == (waiting != '0));

      lemma_waiting_lanes_live: assert ((waiting & ~live) == '0);
      if (is_followed) begin
        lemma_follow_up_has_its_rows: assert (rows_stand && unchecked_q != '0 && (unchecked_q & ~waiting) == '0);
      end
    end
  end

  // A lane at a time, which a solver finds far easier.
  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    always_ff @(posedge clk_i) begin
      if (rst_ni) lemma_rows_have_the_lane: assert (came_q[l] == (waiting[l] && has_mask[l] && has_kind[l]));
      if (rst_ni && here && step_i.action inside {DoWarpSync, DoFollowSync}) begin
        lemma_comparison_finds_the_lane: assert (compares_ours ? u_masks.peers_o[l] == came_q[l] :
                                                                 !(u_masks.peers_o[l] && came_q[l]));
      end
    end
  end
endmodule
