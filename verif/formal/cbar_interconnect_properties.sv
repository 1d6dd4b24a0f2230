// Follows the messages of one arbitrary up link until they execute, whatever all links send.
module cbar_interconnect_properties import cbar_pkg::*; #(
  parameter int Links = 2,  // Units on the interconnect: 1 to 16.
  `include "cbar_config.svh"
) (
  input logic                     clk_i,
  input logic                     rst_ni,
  input logic [Links-1:0]         up_valid_i,
  input logic [Links-1:0]         up_ready_o,
  input up_t [Links-1:0]          up_i,
  input logic [Links-1:0]         down_ready_i,
  input logic                     probe_valid_i,
  input logic                     idle_o,
  input logic                     has_probe,
  input logic                     probing_q,
  input logic                     executing_q,
  input logic [$clog2(Links)-1:0] link_q,
  input up_t                      message_q
);
  (* anyconst *) logic [$clog2(Links)-1:0] link;

  up_t offered;
  logic enters, pending;

  always_comb begin
    {enters, offered} = '0;
    for (int l = 0; l < Links; l++) begin
      if (link == l) {enters, offered} = {up_valid_i[l] && up_ready_o[l], up_i[l]};
    end
  end

  // The way is clear while every down link is ready and no probe takes the turn. A message is at worst the second of
  // its queue, so it executes within two rounds of the links, and each turn may have to wait for room.
  cbar_delivery #(.MaxWait(4 * Links + 2)) u_delivery (
    .clk_i, .rst_ni,
    .enters_i(enters), .entering_i(2'(offered.errand.lanes)),
    .leaves_i(executing_q && link_q == link), .leaving_i(2'(message_q.errand.lanes)),
    .clear_i(down_ready_i == '1 && !has_probe && !probing_q), .inside_o(pending)
  );

  logic may_stop, has_worked_q;

  assign may_stop = rst_ni && idle_o && up_valid_i == '0 && !probe_valid_i;

  always_ff @(posedge clk_i) has_worked_q <= rst_ni && (has_worked_q || executing_q);

  always_ff @(posedge clk_i) begin
    // See flip_flops_hold.v.
    setup_clock_pin_means_may_stop: assert (clk_i == may_stop);
    if (rst_ni && probe_valid_i) sm_probes_clusters_one_at_a_time: assert (!has_probe && !probing_q);

    if (rst_ni && idle_o) idle_interconnect_holds_no_message: assert (!pending);

    interconnect_sleeps_after_work: cover (may_stop && has_worked_q);
  end
endmodule
