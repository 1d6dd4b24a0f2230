// Follows the suspended try_wait of one arbitrary warp, at any address and at any time, also across the wrap.
module cbar_parked_waits_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic    clk_i,
  input logic    rst_ni,
  input cycle_t  time_i,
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
  input cycle_t  timer_o,
  input warps_t  parked_o,
  input warps_t  passed_q,
  input warps_t  scan_q
);
  cbar_step_contract #(.FollowUp(-1), `CBAR_CONFIG) u_steps (.follow_up_i('0), .checked_i('1), .*);
  cbar_parking_contract #(`CBAR_CONFIG) u_parking (.parked_i(parked_o), .time_out_i(request_i.value), .*);

  (* anyconst *) warp_t warp;

  warps_t   me;
  address_t address_q;
  lanes_t   lanes_q;
  cycle_t   deadline_q, next_time_q;
  logic in_block, is_held, parks, wakes, timed_out, awaits_timer, parked_q, ended_q;

  assign me       = Warps'(1) << warp;
  assign in_block = (block_i & me) != '0;
  assign is_held  = (held_i & me) != '0;
  assign parks    = parks_i && warp_i == me;
  assign wakes    = (wake_o.warps & me) != '0;

  assign timed_out    = signed'(time_i - deadline_q) >= 0;
  assign awaits_timer = parked_q && !is_held && !scan_q[warp];

  always_ff @(posedge clk_i) begin
    next_time_q <= time_i + 1'b1;
    if (parks) deadline_q <= time_i + request_i.value;
    if (parks) {parked_q, address_q, lanes_q} <= {1'b1, request_i.address, request_i.lanes};
    if (phase_ends_i && in_block && parked_q && request_i.address >> 3 == address_q >> 3) ended_q <= 1'b1;
    if (!rst_ni || wakes || (in_block && step_i.action == DoFree)) {parked_q, ended_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      sm_time_counts_cycles: assert (time_i == next_time_q);
      if (parks) sm_parks_its_own_lanes: assert (in_block && request_i.lanes != '0);

      // It succeeds if and only if the phase of its own object, in its own block, has ended.
      if (wakes) begin
        parked_release_is_not_early: assert (parked_q && wake_o.lanes == lanes_q && wake_o.result == 32'(ended_q) &&
                                             (ended_q || timed_out));
      end
      if (parked_q && !is_held) begin
        parked_warp_is_not_forgotten: assert ((to_scan_o & me) != '0 || (timer_valid_o && !ended_q));
      end
      if (awaits_timer && timed_out) timer_expires_at_the_deadline: assert (timer_valid_o && timer_o == time_i);
      if (parked_q && !is_held && step_i.action == DoScan && warp_i == me) begin
        scan_wakes_it: assert (wakes == (ended_q || timed_out));
      end

      phase_wakes_a_parked_warp: cover (wakes && ended_q);
      parked_warp_times_out: cover (wakes && !ended_q);
    end
  end

  logic [AddressW-4:0] key;

  assign u_rows.watched = warp;

  always_comb for (int b = 0; b < AddressW - 3; b++) key[b] = (u_addresses.planes_q[b*Warps+:Warps] & me) != '0;

  always_ff @(posedge clk_i) begin
    setup_watches_a_real_warp: assert (warp < Warps);
    if (rst_ni) begin
      free_warp_has_no_state: assert (u_steps.taken_q[warp] || !parked_o[warp]);
      state_is_well_formed: assert ({parked_o[warp], passed_q[warp]} == {parked_q, ended_q} &&
                                    (parked_q ? lanes_q != '0 : !ended_q));

      if (awaits_timer) begin
        lemma_timer_is_not_late: assert (timer_o - time_i <= deadline_q - time_i &&
                                         deadline_q - time_i < 32'h8000_0000);
      end
      if (parked_q) begin
        lemma_row_has_the_wait: assert (u_rows.row_q == {key, deadline_q, lanes_q} && key == address_q[AddressW-1:3]);
      end
    end
  end
endmodule
