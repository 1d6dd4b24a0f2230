// What an induction needs to know of the down queue.
module cbar_inbox_lemmas import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic   clk_i,
  input logic   rst_ni,
  input logic   down_valid_i,
  input slots_t down_slots_i,
  input logic   has_message,
  input slots_t served_q,
  input slots_t unserved
);
  logic [1:0]   used;
  logic         first;
  slots_t [1:0] slots;  // Those that each entry has yet to serve.
  down_t [1:0]  messages;

  assign used  = u_down_queue.used_q;
  assign first = u_down_queue.first_q;

  always_comb begin
    for (int e = 0; e < 2; e++) begin
      {slots[e], messages[e]} = u_down_queue.entries_q[e];
      if (first == e) slots[e] = unserved;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (down_valid_i) down_message_has_a_slot: assert (down_slots_i != '0);

      lemma_down_pointers_agree: assert (used[first] == has_message && u_down_queue.free_q == (first ^ ^used));
      lemma_entries_have_slots: assert ((used & {slots[1] == '0, slots[0] == '0}) == '0);
      if (!has_message) lemma_only_a_head_is_served: assert (served_q == '0);
    end
  end
endmodule
