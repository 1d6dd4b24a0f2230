// A queue in flip-flops. What is pushed in one cycle is the head in the next at the earliest, and a full queue takes
// nothing even in a cycle in which it is popped, so no combinational path runs from one end to the other.
module cbar_fifo #(
  parameter int Width    = 1,    // Bits in an entry.
  parameter int Depth    = 2,    // Entries.
  parameter bit LatePush = 1'b0  // `push_i` settles late, and only with `reserve_i`: keep it off the data's enables.
) (
  input  logic             clk_i,      // Everything acts on its rising edge.
  input  logic             rst_ni,     // Synchronous, active low.

  input  logic             reserve_i,  // Keeps one entry back, for a step that may yet push.
  output logic             ready_o,    // There is a free entry that is not kept back.
  input  logic             push_i,     // Adds an entry.
  input  logic [Width-1:0] data_i,     // The new entry.

  output logic             valid_o,    // There is an entry.
  output logic [Width-1:0] head_o,     // The oldest.
  input  logic             pop_i       // Removes the oldest entry.
);
  localparam int IndexW = Depth > 1 ? $clog2(Depth) : 1;
  localparam int LevelW = $clog2(Depth + 1);

  logic [Width-1:0]  entries_q [Depth];
  logic [IndexW-1:0] first_q, free_q;
  logic [LevelW-1:0] level_q;

  function automatic logic [IndexW-1:0] after(input logic [IndexW-1:0] index);
    return index == IndexW'(Depth - 1) ? '0 : index + 1'b1;
  endfunction

  assign ready_o = level_q != LevelW'(Depth) && !(reserve_i && level_q == LevelW'(Depth - 1));
  assign valid_o = level_q != '0;
  assign head_o  = entries_q[first_q];

  always_ff @(posedge clk_i) begin
    if (LatePush ? reserve_i && level_q != LevelW'(Depth) : push_i) entries_q[free_q] <= data_i;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      first_q <= '0;
      free_q  <= '0;
      level_q <= '0;
    end else if (push_i || pop_i) begin
      if (push_i) free_q <= after(free_q);
      if (pop_i) first_q <= after(first_q);
      if (push_i != pop_i) level_q <= push_i ? level_q + 1'b1 : level_q - 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // Whoever pushes has made sure of room.
      if (push_i) no_overflow: assert (level_q != LevelW'(Depth));
      // Otherwise the data would not have been written.
      if (LatePush && push_i) late_push_was_reserved: assert (reserve_i);
      // Whoever pops has seen an entry.
      if (pop_i) no_underflow: assert (valid_o);
    end
  end
`endif
endmodule
