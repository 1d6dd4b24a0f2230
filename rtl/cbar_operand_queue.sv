// A queue of two, like cbar_fifo, which also shows its oldest entry of the cycle before. An entry that is popped cannot
// be overwritten until a cycle later, so the step that it was selected for needs no copy of it.
module cbar_operand_queue #(
  parameter int Width = 1  // Bits in an entry.
) (
  input  logic             clk_i,    // Everything acts on its rising edge.
  input  logic             rst_ni,   // Synchronous, active low.

  output logic             ready_o,  // There is a free entry.
  input  logic             push_i,   // Adds an entry.
  input  logic [Width-1:0] data_i,   // The new entry.

  output logic             valid_o,  // There is an entry.
  output logic [Width-1:0] head_o,   // The oldest.
  input  logic             pop_i,    // Removes it.
  output logic [Width-1:0] last_o    // The oldest of the cycle before, if there was one.
);
  logic [Width-1:0] entries_q [2];
  logic [1:0]       used_q;
  logic first_q, free_q, last_q;

  assign ready_o = used_q != '1;
  assign valid_o = used_q != '0;
  assign head_o  = entries_q[first_q];
  assign last_o  = entries_q[last_q];

  always_ff @(posedge clk_i) begin
    if (push_i) entries_q[free_q] <= data_i;
    if (valid_o) last_q <= first_q;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      used_q  <= '0;
      first_q <= 1'b0;
      free_q  <= 1'b0;
    end else begin
      if (push_i) used_q[free_q] <= 1'b1;
      if (pop_i) used_q[first_q] <= 1'b0;
      free_q  <= free_q != push_i;
      first_q <= first_q != pop_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // Whoever pushes has made sure of room.
      if (push_i) no_overflow: assert (!used_q[free_q]);
      // Whoever pops has seen an entry.
      if (pop_i) no_underflow: assert (used_q[first_q]);
    end
  end
`endif
endmodule
