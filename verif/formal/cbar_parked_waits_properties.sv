// Follows the suspended try_wait of one arbitrary warp, at any address, while time does anything.
module cbar_parked_waits_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic    clk_i,
  input logic    rst_ni,
  input step_t   next_i,
  input step_t   step_i,
  input warps_t  warp_i,
  input warps_t  block_i,
  input warps_t  held_i,
  input errand_t request_i,
  input logic    parks_i,
  input logic    phase_ends_i,
  input wake_t   wake_o,
  input warps_t  to_scan_o,
  input logic    timer_valid_o,
  input logic    timed_out
);
  // This part has no follow-ups of its own.
  cbar_step_contract #(.FollowUp(DoFollowReply), `CBAR_CONFIG) u_steps (.follow_up_i('0), .*);

  (* anyconst *) warp_t warp;

  warps_t   me;
  address_t address_q;
  lanes_t   lanes_q;
  logic in_block, is_held, parks, wakes, parked_q, ended_q, stays_held_q;

  assign me       = Warps'(1) << warp;
  assign in_block = (block_i & me) != '0;
  assign is_held  = (held_i & me) != '0;
  assign parks    = parks_i && warp_i == me;
  assign wakes    = (wake_o.warps & me) != '0;

  always_ff @(posedge clk_i) begin
    stays_held_q <= rst_ni && is_held &&
                    !(in_block && (step_i.action == DoStart || step_i.action == DoFree));
    if (parks) {parked_q, address_q, lanes_q} <= {1'b1, request_i.address, request_i.lanes};
    if (phase_ends_i && in_block && parked_q && request_i.address >> 3 == address_q >> 3) ended_q <= 1'b1;
    if (!rst_ni || wakes || (in_block && step_i.action == DoFree)) {parked_q, ended_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (parks_i || phase_ends_i) begin
        setup_mbarrier_steps_park: assert (step_i.action == DoMbarrier && parks_i != phase_ends_i &&
                                           !(parks && parked_q));
      end
      if (stays_held_q) setup_held_until_start: assert (is_held);

      // It succeeds if and only if the phase of its own object, in its own block, has ended.
      if (wakes) begin
        parked_release_is_not_early: assert (parked_q && wake_o.lanes == lanes_q && wake_o.result == 32'(ended_q) &&
                                             (ended_q || timed_out));
      end
      if (parked_q && !is_held) begin
        parked_warp_is_not_forgotten: assert ((to_scan_o & me) != '0 || (timer_valid_o && !ended_q));
      end
      if (ended_q && !is_held && step_i.action == DoScan && warp_i == me) scan_wakes_it: assert (wakes);

      phase_wakes_a_parked_warp: cover (wakes && ended_q);
      parked_warp_times_out: cover (wakes && !ended_q);
    end
  end
endmodule
