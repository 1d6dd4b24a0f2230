// Follows the messages that have a receiver on one arbitrary down link. Those that have none there may carry any mark,
// so the link must never show one.
module cbar_multicast_properties import cbar_pkg::*; #(
  parameter int Links = 2,  // Units on the interconnect: 1 to 16.
  `include "cbar_config.svh"
) (
  input logic               clk_i,
  input logic               rst_ni,
  input logic               push_i,
  input multicast_t         multicast_i,
  input logic [Links-1:0]   down_valid_o,
  input logic [Links-1:0]   down_ready_i,
  input slots_t [Links-1:0] down_slots_o,
  input down_t              down_o
);
  (* anyconst *) logic [$clog2(Links)-1:0] link;

  ranks_t      ranks;
  rank_links_t links;
  rank_slots_t slots;
  down_t       message;
  slots_t      receivers, receivers_q;
  logic leaves, pending, real_links;

  assign {ranks, links, slots, message} = multicast_i;
  assign leaves = (down_valid_o & down_ready_i & Links'(1) << link) != '0;

  always_comb begin
    receivers  = '0;
    real_links = 1'b1;
    for (int r = 0; r < Ranks; r++) begin
      if (links[r*LinkW+:LinkW] >= Links) real_links = 1'b0;
      if (ranks[r] && links[r*LinkW+:LinkW] == link) receivers |= Slots'(1) << slots[r*SlotW+:SlotW];
    end
  end

  cbar_delivery #(.MaxWait(3)) u_delivery (
    .clk_i, .rst_ni,
    .enters_i(push_i && receivers != '0), .entering_i(2'(message.errand.lanes)),
    .leaves_i(leaves), .leaving_i(2'(down_o.errand.lanes)), .clear_i(down_ready_i == '1), .inside_o(pending)
  );

  always_ff @(posedge clk_i) begin
    if (!pending) receivers_q <= receivers;
    if (push_i) setup_routes_name_real_links: assert (real_links);
    if (rst_ni && leaves && 1'(down_o.errand.lanes)) begin
      message_names_its_slots: assert (down_slots_o[link] == receivers_q);
    end
  end
endmodule
