// Follows one arbitrary barrier of one arbitrary slot with counters too wide to wrap, and holds the wakes against them.
module cbar_named_barriers_properties (
  input logic                 clk_i,
  input logic                 rst_ni,
  input cbar_pkg::step_t      next_i,
  input cbar_pkg::step_t      step_i,
  input cbar_pkg::warps_t     warp_i,
  input cbar_pkg::warps_t     block_i,
  input cbar_pkg::warps_t     live_i,
  input logic                 warp_exits_i,
  input logic                 arrives_i,
  input cbar_pkg::gather_t    arrival_i,
  input logic                 refused_o,
  input cbar_pkg::wake_t      wake_o,
  input cbar_pkg::follow_up_t follow_up_o,
  input cbar_pkg::round_t     round
);
  cbar_step_contract #(.FollowUp(cbar_pkg::DoFollowNamed)) u_steps (.follow_up_i(follow_up_o), .*);
  cbar_arrival_contract u_arrivals (.*);
  cbar_count_contract u_count (.*);

  (* anyconst *) cbar_pkg::slot_t    slot;
  (* anyconst *) cbar_pkg::barrier_t id;

  cbar_pkg::warps_t          waiters_q, newcomer;
  cbar_pkg::tally_t          target_q, target;
  logic [cbar_pkg::TallyW:0] arrivals_q, arrivals;
  logic in_slot, here, counts, follows, stays, due;

  assign in_slot  = step_i.slot == slot && step_i.action != cbar_pkg::DoNothing;
  assign here     = in_slot && step_i.id == id;
  assign counts   = here && arrives_i && cbar_pkg::is_named(arrival_i.opcode) && !refused_o;
  assign follows  = here && step_i.action == cbar_pkg::DoFollowNamed;
  assign stays    = counts && arrival_i.opcode != cbar_pkg::OpArrive;
  assign newcomer = counts ? warp_i : '0;
  assign arrivals = arrivals_q + counts;
  assign target   = arrivals_q == '0 ? arrival_i.target : target_q;
  assign due      = (counts || follows) && arrivals != '0 &&
                    (target != '0 ? arrivals == target : (live_i & ~waiters_q & ~newcomer) == '0);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || due || (in_slot && step_i.action == cbar_pkg::DoFree)) begin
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
      if (in_slot && step_i.action == cbar_pkg::DoProbe && waiters_q != '0 && target_q == '0) begin
        exit_completes_named_round: assert ((live_i & ~waiters_q) != '0);
      end
      if (counts) begin
        named_counter_does_not_wrap: assert (round.arrivals == arrivals_q && arrivals <= cbar_pkg::BlockWarps);
      end

      count_releases_a_waiter: cover (due && target != '0 && waiters_q != '0);
      exit_releases_a_waiter: cover (due && follows);
    end
  end
endmodule
