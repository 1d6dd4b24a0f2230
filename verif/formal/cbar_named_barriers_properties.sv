// Follows one arbitrary barrier of one arbitrary slot with counters too wide to wrap, and holds the wakes against them.
module cbar_named_barriers_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input step_t      next_i,
  input step_t      step_i,
  input warps_t     warp_i,
  input warps_t     block_i,
  input warps_t     live_i,
  input logic       warp_exits_i,
  input logic       arrives_i,
  input gather_t    arrival_i,
  input logic       refused_o,
  input wake_t      wake_o,
  input follow_up_t follow_up_o,
  input round_t     round
);
  cbar_step_contract #(.FollowUp(DoFollowNamed), `CBAR_CONFIG) u_steps (.follow_up_i(follow_up_o), .*);
  cbar_arrival_contract #(`CBAR_CONFIG) u_arrivals (.*);
  cbar_count_contract #(`CBAR_CONFIG) u_count (.*);

  (* anyconst *) slot_t    slot;
  (* anyconst *) barrier_t id;

  warps_t          waiters_q, newcomer;
  tally_t          target_q, target;
  logic [TallyW:0] arrivals_q, arrivals;
  logic in_slot, here, counts, follows, stays, due;

  assign in_slot  = step_i.slot == slot && step_i.action != DoNothing;
  assign here     = in_slot && step_i.id == id;
  assign counts   = here && arrives_i && is_named(arrival_i.opcode) && !refused_o;
  assign follows  = here && step_i.action == DoFollowNamed;
  assign stays    = counts && arrival_i.opcode != OpArrive;
  assign newcomer = counts ? warp_i : '0;
  assign arrivals = arrivals_q + counts;
  assign target   = arrivals_q == '0 ? arrival_i.target : target_q;
  assign due      = (counts || follows) && arrivals != '0 &&
                    (target != '0 ? arrivals == target : (live_i & ~waiters_q & ~newcomer) == '0);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || due || (in_slot && step_i.action == DoFree)) begin
      {waiters_q, arrivals_q, target_q} <= '0;
    end else if (counts) begin
      arrivals_q <= arrivals;
      target_q   <= target;
      if (stays) waiters_q <= waiters_q | warp_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // No step, for whichever slot or barrier, wakes a waiter before its round is complete.
      if (!due) named_release_is_not_early: assert ((wake_o.warps & (waiters_q | (stays ? warp_i : '0))) == '0);
      if (due) named_release_wakes_all: assert (((waiters_q | newcomer) & ~wake_o.warps) == '0);
      if (here) named_release_wakes_no_other: assert ((wake_o.warps & ~waiters_q & ~newcomer) == '0);
      // A probe may come at any time, so this says that an exit's follow-up never leaves a complete round closed.
      if (in_slot && step_i.action == DoProbe && waiters_q != '0 && target_q == '0) begin
        exit_completes_named_round: assert ((live_i & ~waiters_q) != '0);
      end
      if (counts) begin
        named_counter_does_not_wrap: assert (round.arrivals == arrivals_q && arrivals <= BlockWarps);
      end

      count_releases_a_waiter: cover (due && target != '0 && waiters_q != '0);
      exit_releases_a_waiter: cover (due && follows);
    end
  end
endmodule
