// Says that a path loses nothing, duplicates nothing, keeps order and makes nobody wait for ever. The solver marks any
// one message with bit 0 of a field that the path only carries, and any later ones with bit 1.
module cbar_delivery #(
  parameter int MaxWait = 1   // A message leaves within this many cycles in which the way is clear.
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       enters_i,
  input  logic [1:0] entering_i,
  input  logic       leaves_i,
  input  logic [1:0] leaving_i,
  input  logic       clear_i,
  output logic       inside_o     // The marked message has entered and not left.
);
  logic [$clog2(MaxWait + 1)-1:0] waited_q;
  logic entered_q, left_q;

  assign inside_o = entered_q && !left_q;

  always_ff @(posedge clk_i) begin
    if (enters_i && entering_i[0]) entered_q <= 1'b1;
    if (leaves_i && leaving_i[0]) left_q <= 1'b1;
    if (inside_o && clear_i) waited_q <= waited_q + 1'b1;
    if (!rst_ni) {entered_q, left_q, waited_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (enters_i) setup_marks_one_message: assert (entered_q ? !entering_i[0] : !entering_i[1]);

      if (leaves_i && leaving_i[0]) message_leaves_once: assert (inside_o);
      if (leaves_i && leaving_i[1]) message_is_not_overtaken: assert (left_q);
      if (inside_o) message_leaves_in_time: assert (waited_q < MaxWait);

      message_waits_and_leaves: cover (leaves_i && leaving_i[0] && waited_q > 1);
    end
  end
endmodule
