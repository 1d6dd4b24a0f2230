// Follows the head of the queue on one arbitrary down link. The proof `fifo` shows that each message is the head once.
module cbar_multicast_properties import cbar_pkg::*; #(
  parameter int Links = 16,  // A power of two.
  `include "cbar_config.svh"
) (
  input logic               clk_i,
  input logic               rst_ni,
  input logic               busy_o,
  input multicast_t         head,
  input logic               pop,
  input logic [Links-1:0]   taken_q,
  input logic [Links-1:0]   down_valid_o,
  input logic [Links-1:0]   down_ready_i,
  input slots_t [Links-1:0] down_slots_o,
  input down_t              down_o
);
  (* anyconst *) logic [$clog2(Links)-1:0] link;
  (* anyconst *) slot_t                    slot;

  logic for_link, for_slot, leaves, has_left_q;

  always_comb begin
    {for_link, for_slot} = '0;
    for (int r = 0; r < Ranks; r++) begin
      if (busy_o && head.ranks[r] && head.links[r*LinkW+:LinkW] == link) begin
        for_link  = 1'b1;
        for_slot |= head.slots[r*SlotW+:SlotW] == slot;
      end
    end
  end

  assign leaves = down_valid_o[link] && down_ready_i[link];

  always_ff @(posedge clk_i) has_left_q <= rst_ni && !pop && (has_left_q || leaves);

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      message_shows_once_on_its_links: assert (down_valid_o[link] == (for_link && !has_left_q) &&
                                               down_o == head.message);
      message_names_its_slots: assert (down_slots_o[link][slot] == for_slot);
      if (down_valid_o[link]) down_message_has_a_slot: assert (down_slots_o[link] != '0);
      if (pop && for_link) message_stays_for_each_link: assert (has_left_q || leaves);
      if (busy_o && down_ready_i == '1) ready_links_take_it_at_once: assert (pop);

      message_waits_for_another_link: cover (pop && has_left_q && link == Links - 1);

      lemma_link_has_taken_it: assert (taken_q[link] == has_left_q);
    end
  end
endmodule
