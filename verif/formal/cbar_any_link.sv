// A link of any length and any delay, as one kind of message sees it. It keeps such a message for as long as it likes,
// and then delivers it once and unchanged. It may lose, make up and reorder all others. The proof shows that there is
// never a second of the kind, so this can do all that a cbar_link of any number of stages can.
module cbar_any_link #(
  parameter int Width = 1  // Bits in a message.
) (
  input  logic             clk_i,
  input  logic             watching_i,
  input  logic             stays_i,     // And in the next cycle.

  input  logic             enters_i,   // A message of the kind.
  input  logic [Width-1:0] entering_i,
  input  logic             offers_i,   // The far end shows a message of the kind.
  input  logic [Width-1:0] offered_i,
  input  logic             ready_i,

  output logic             holds_o,
  output logic [Width-1:0] held_o,
  output logic             delays_o    // The message stays for another cycle.
);
  logic holds_q, leaves;

  assign holds_o  = watching_i && holds_q;
  assign leaves   = offers_i && ready_i;
  assign delays_o = holds_o && !leaves;

  always_ff @(posedge clk_i) begin
    holds_q <= watching_i && stays_i && (holds_q || enters_i) && !leaves;
    if (enters_i) held_o <= entering_i;

    if (watching_i && offers_i) begin
      setup_link_delivers_what_was_sent: assert (holds_q ? offered_i == held_o : enters_i && offered_i == entering_i);
    end
    if (holds_o) link_needs_room_for_one: assert (!enters_i);
  end
endmodule
