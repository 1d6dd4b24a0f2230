// Follows one arbitrary barrier of one arbitrary slot with counters too wide to wrap, and holds the wakes against them.
module cbar_named_barriers_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic        clk_i,
  input logic        rst_ni,
  input step_t       next_i,
  input step_t       step_i,
  input warps_t      warp_i,
  input warps_t      block_i,
  input warps_t      live_i,
  input logic        warp_exits_i,
  input logic        arrives_i,
  input gather_t     arrival_i,
  input logic        refused_o,
  input wake_t       wake_o,
  input follow_up_t  follow_up_o,
  input warps_t      waiting_o,
  input logic [31:0] late_result_o
);
  cbar_step_contract #(.FollowUp(DoFollowNamed), `CBAR_CONFIG) u_steps (.follow_up_i(follow_up_o), .checked_i('1), .*);
  cbar_arrival_contract #(`CBAR_CONFIG) u_arrivals (.*);
  cbar_count_contract #(`CBAR_CONFIG) u_count (.*);

  (* anyconst *) barrier_t id;

  slot_t           slot;
  warps_t          waiters_q, newcomer;
  tally_t          target_q, target;
  reduction_e      reduction_q, reduction, asked;
  lanes_t          votes;  // True ones; for an AND, false ones.
  logic [TallyW:0] arrivals_q, arrivals;
  logic [SumW:0]   sum_q, sum, result_q;
  logic in_slot, here, is_open, comes, counts, follows, stays, due, was_due_q;

  assign slot      = u_steps.slot;
  assign in_slot   = u_steps.here;
  assign here      = in_slot && step_i.id == id;
  assign is_open   = arrivals_q != '0;
  assign comes     = here && arrives_i && is_named(arrival_i.opcode);
  assign counts    = comes && !refused_o;
  assign follows   = here && step_i.action == DoFollowNamed;
  assign stays     = counts && arrival_i.opcode != OpArrive;
  assign newcomer  = counts ? warp_i : '0;
  assign arrivals  = arrivals_q + counts;
  assign asked     = arrival_i.opcode == OpRedPopc ? ReducePopc : arrival_i.opcode == OpRedAnd ? ReduceAnd :
                     arrival_i.opcode == OpRedOr ? ReduceOr : NoReduction;
  assign target    = is_open ? target_q : arrival_i.target;
  assign reduction = is_open ? reduction_q : asked;
  assign votes     = !counts ? '0 : asked == ReduceAnd ? arrival_i.lanes & ~arrival_i.votes : arrival_i.votes;
  assign due       = (counts || follows) && arrivals != '0 &&
                     (target != '0 ? arrivals == target : (live_i & ~waiters_q & ~newcomer) == '0);

  // A byte at a time, which a solver finds far easier to compare with the hardware's count.
  always_comb begin
    sum = sum_q;
    for (int first = 0; first < Lanes; first += 8) sum += (SumW + 1)'($countones(8'(votes >> first)));
  end

  always_ff @(posedge clk_i) begin
    was_due_q <= rst_ni && due;
    result_q  <= reduction == ReducePopc ? sum :
                 reduction == ReduceAnd ? sum == '0 : reduction == ReduceOr && sum != '0;
    if (!rst_ni || due || (in_slot && step_i.action == DoFree)) begin
      {waiters_q, arrivals_q, target_q, sum_q} <= '0;
    end else if (counts) begin
      {arrivals_q, target_q, sum_q} <= {arrivals, target, sum};
      reduction_q                   <= reduction;
      if (stays) waiters_q <= waiters_q | warp_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (u_steps.fills) sm_block_is_not_too_large: assert ($countones(block_i) <= BlockWarps);

      // No step, for whichever slot or barrier, wakes a waiter before its round is complete.
      if (!due) named_release_is_not_early: assert ((wake_o.warps & (waiters_q | (stays ? warp_i : '0))) == '0);
      if (due) named_release_wakes_all: assert (((waiters_q | newcomer) & ~wake_o.warps) == '0 && wake_o.lanes == '1);
      if (here) named_release_wakes_no_other: assert ((wake_o.warps & ~waiters_q & ~newcomer) == '0);
      if (comes) named_arrivals_must_agree: assert (counts == (arrival_i.target == target && asked == reduction));
      if (was_due_q) reduction_is_exact: assert (late_result_o == 32'(result_q));
      // A round for all live warps stays complete only until the follow-up of an exit.
      if (is_open && target_q == '0 && (u_arrivals.live_q & u_steps.own_q & ~waiters_q) == '0) begin
        exit_completes_named_round: assert (u_steps.pending.action == DoFollowNamed && u_steps.pending.slot == slot &&
                                            u_steps.pending.id == id);
      end
      if (counts && target == '0) each_warp_arrives_once: assert (arrivals <= BlockWarps);

      count_releases_a_waiter: cover (due && target != '0 && waiters_q != '0);
      exit_releases_a_waiter: cover (due && follows);
      full_block_votes: cover (was_due_q && late_result_o == BlockWarps * Lanes);
    end
  end

  assign u_rounds.watched        = {slot, id};
  assign u_totals.u_rows.watched = {slot, id};
  assign u_open.watched          = slot;

  round_t  round;
  totals_t totals;
  warps_t  with_id;

  assign round  = u_rounds.row_q;
  assign totals = u_totals.u_rows.row_d;

  always_comb begin
    with_id = '1;
    for (int b = 0; b < BarrierW; b++) with_id &= u_wait_ids.planes_q[b*Warps+:Warps] ^ {Warps{!id[b]}};
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      free_warp_has_no_state: assert ((waiting_o & ~u_arrivals.live_q | u_arrivals.live_q & ~u_steps.taken_q) == '0);
      state_is_well_formed: assert (is_open == (u_steps.occupied_q[slot] && u_open.row_q[id]) &&
                                    (!is_open || round.arrivals == arrivals_q));

      if (u_steps.pending.action == DoFollowNamed && u_steps.pending.slot == slot) begin
        lemma_exit_leaves_others: assert ((u_arrivals.live_q & u_steps.own_q) != '0 &&
                                          !u_arrivals.live_q[u_steps.pending.warp]);
      end
      if (is_open) begin
        lemma_row_has_the_round: assert (round.target == target_q && round.reduction == reduction_q &&
                                         totals.sum == sum_q);
        lemma_round_is_short_of_its_end: assert (target_q <= BlockWarps && sum_q <= {arrivals_q, LaneW'(0)} &&
            (target_q != '0 ? arrivals_q < target_q : arrivals_q <= BlockWarps && waiters_q != '0));
      end else begin
        lemma_closed_round_is_empty: assert ({waiters_q, sum_q} == '0);
      end
    end
  end

  // A warp at a time, which a solver finds far easier.
  for (genvar w = 0; w < Warps; w++) begin : g_warp
    always_ff @(posedge clk_i) begin
      if (rst_ni) lemma_waiter_has_the_id: assert (waiters_q[w] == (waiting_o[w] && u_steps.own_q[w] && with_id[w]));
      if (rst_ni && u_steps.is_operation) begin
        lemma_search_finds_the_waiter: assert (here ? u_wait_ids.found_o[w] == waiters_q[w] :
                                                      !(u_wait_ids.found_o[w] && waiters_q[w]));
      end
    end
  end
endmodule
