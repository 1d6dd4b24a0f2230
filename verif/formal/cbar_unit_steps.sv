// What the parts assume of one another, asserted of the whole unit for one arbitrary warp and slot.
module cbar_unit_steps import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic         clk_i,
  input logic         rst_ni,
  input step_t        next,
  input step_t        step,
  input warps_t       warp,
  input warps_t       block,
  input operation_t   op,
  input command_t     command,
  input lanes_t       live_lanes,
  input warps_t       live_warps,
  input logic         warp_exits,
  input logic         arrives,
  input gather_t      arrival,
  input logic         owes_wait,
  input mbarrier_op_t mbarrier_op,
  input warps_t       held,
  input warps_t       parked,
  input warps_t       gathering,
  input warps_t       syncing,
  input follow_up_t   gather_follow_up,
  input follow_up_t   sync_follow_up,
  input follow_up_t   named_follow_up,
  input wake_t        sync_wake,
  input wake_t        named_wake,
  input wake_t        cluster_wake,
  input wake_t        mbarrier_wake,
  input wake_t        parked_wake
);
  warp_t  me;
  lanes_t live;
  logic   here;

  cbar_step_contract #(`CBAR_CONFIG) u_steps (
    .clk_i, .rst_ni, .next_i(next), .step_i(step), .warp_i(warp), .block_i(block), .checked_i(Warps'(1) << me),
    .follow_up_i(gather_follow_up | sync_follow_up | named_follow_up)
  );

  cbar_arrival_contract #(`CBAR_CONFIG) u_arrivals (
    .clk_i, .rst_ni, .step_i(step), .warp_i(warp), .block_i(block), .live_i(live_warps), .warp_exits_i(warp_exits),
    .arrives_i(arrives)
  );

  cbar_lane_contract #(`CBAR_CONFIG) u_lanes (
    .clk_i, .rst_ni, .step_i(step), .block_i(block), .op_i(op), .command_i(command), .live_i(live_lanes),
    .warp_o(me), .here_o(here), .frees_o(), .live_o(live)
  );

  cbar_owing_contract u_owing (
    .clk_i, .rst_ni, .arrives_i(arrives && here), .arrival_opcode_i(arrival.opcode), .owes_wait_i(owes_wait)
  );

  cbar_parking_contract #(`CBAR_CONFIG) u_parking (
    .clk_i, .rst_ni, .step_i(step), .warp_i(warp), .block_i(block), .held_i(held), .parked_i(parked),
    .parks_i(g_mbarriers.parks), .time_out_i(mbarrier_op.request.value), .phase_ends_i(g_mbarriers.phase_ends)
  );

  cbar_message_contract #(`CBAR_CONFIG) u_messages (
    .clk_i, .valid_i(rst_ni && u_outbox.sends), .message_i(u_outbox.message)
  );

  assign u_live_lanes.u_rows.watched             = me;
  assign u_lane_gather.u_rows.watched            = me;
  assign g_warp_sync.u_warp_sync.u_lanes.watched = me;

  gather_t gather;
  lanes_t  gathered, in_sync;
  slot_t   owner_q;  // The slot whose block has the warp.

  assign gather   = u_lane_gather.u_rows.row_q;
  assign gathered = gathering[me] ? gather.lanes : '0;
  assign in_sync  = syncing[me] ? g_warp_sync.u_warp_sync.u_lanes.row_q : '0;

  for (genvar s = 0; s < Slots; s++) begin : g_slot
    place_t place;

    assign place = u_context_port.u_placements.u_ram.rows_q[s];

    always_ff @(posedge clk_i) begin
      if (rst_ni) begin
        lemma_only_its_owner_has_the_warp: assert ((u_steps.occupied_q[s] && place.warps[me]) ==
                                                   (u_steps.taken_q[me] && owner_q == s));
      end
    end
  end

  always_ff @(posedge clk_i) if (u_steps.fills && block[me]) owner_q <= step.slot;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (here && step.action <= DoGather) sm_step_has_running_lanes: assert ((op.lanes & (gathered | in_sync)) == '0);

      // The unit merges these with OR.
      one_part_wakes: assert ($countones({sync_wake != '0, named_wake != '0, cluster_wake != '0, mbarrier_wake != '0,
                                          parked_wake != '0}) <= 1);
      if (here) begin
        one_part_asks: assert ($countones({gather_follow_up != '0, sync_follow_up != '0, named_follow_up != '0}) <= 1);
      end

      exit_has_a_follow_up: cover (here && step.action == DoFollowGather);

      lemma_warp_has_an_owner: assert (!u_steps.taken_q[me] || owner_q < Slots);
      lemma_slot_owns_its_warps: assert (u_steps.own_q[me] == (u_steps.taken_q[me] && owner_q == u_steps.slot));
      if (u_steps.pending.action == DoFollowGather && u_steps.pending.warp == me) begin
        lemma_follow_up_has_a_gather: assert (gathering[me]);
      end
      lemma_live_warps_agree: assert (u_arrivals.live_q == u_live_lanes.live_q);
      lemma_live_lanes_agree: assert ((live == '0 || u_steps.taken_q[me]) && live == (!u_live_lanes.live_q[me] ? '0 :
                                      u_live_lanes.whole_q[me] ? '1 : u_live_lanes.u_rows.row_q));
      lemma_stopped_lanes_live: assert (((gathered | in_sync) & ~live) == '0 && (gathered & in_sync) == '0 &&
                                        gathering[me] == (gathered != '0));
      if (gathering[me] && gather.opcode == OpClusterArrive) begin
        lemma_arriving_warp_owes_nothing: assert (!u_cluster_barrier.owes_wait_q[me]);
      end
    end
  end
endmodule
