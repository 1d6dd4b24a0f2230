// The mbarrier operations in flight, each with the word that it will work on. An operation's read may have been sent
// before an older operation wrote the same object, so a write also goes to every entry for that object, and takes
// precedence there over what memory answers.
module cbar_mbarrier_queue import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic         clk_i,         // Everything acts on its rising edge.
  input  logic         rst_ni,        // Synchronous, active low.

  input  logic         reserve_i,     // Keeps one entry back, for a step that may yet push.
  output logic         ready_o,       // There is a free entry that is not kept back.
  input  logic         push_i,        // Adds an entry.
  input  mbarrier_op_t op_i,          // The new entry.

  input  logic         word_valid_i,  // Answers the oldest entry that has no answer.
  input  word_t        word_i,        // The word that it read.

  output logic         valid_o,       // There is an entry.
  output logic         answered_o,    // The oldest entry has its word.
  output mbarrier_op_t op_o,          // The oldest entry.
  output word_t        word_o,        // Its word.
  input  logic         pop_i,         // Removes the oldest entry.
  input  logic         write_i,       // The oldest entry writes its object.
  input  word_t        write_word_i   // The new word.
);
  localparam int IndexW = $clog2(QueueDepth);

  // What names an object. Every entry's is compared with the oldest's, so it is kept apart from the rest.
  typedef struct packed {
    slot_t    slot;
    address_t address;
  } key_t;

  key_t                  keys_q [QueueDepth];
  word_t                 words_q [QueueDepth];
  logic [QueueDepth-1:0] forwarded_q;
  logic [IndexW:0]       first_q, unanswered_q;  // One bit more than an index, so that all answered differs from none.
  logic [IndexW-1:0]     first, unanswered, free_q;
  mbarrier_op_t          head;

  cbar_fifo #(.Width($bits(mbarrier_op_t)), .Depth(QueueDepth), .LatePush(1'b1)) u_ops (
    .clk_i, .rst_ni,
    .reserve_i, .ready_o, .push_i, .data_i(op_i),
    .valid_o, .head_o(head), .pop_i
  );

  always_comb begin
    op_o                 = head;
    op_o.slot            = keys_q[first].slot;
    op_o.request.address = keys_q[first].address;
  end

  assign first      = first_q[IndexW-1:0];
  assign unanswered = unanswered_q[IndexW-1:0];
  assign answered_o = first_q != unanswered_q;
  assign word_o     = words_q[first];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      free_q       <= '0;
      first_q      <= '0;
      unanswered_q <= '0;
    end else begin
      if (push_i) free_q <= free_q + 1'b1;
      if (pop_i) first_q <= first_q + 1'b1;
      if (word_valid_i) unanswered_q <= unanswered_q + 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (word_valid_i && !forwarded_q[unanswered]) words_q[unanswered] <= word_i;
    if (write_i) begin
      for (int e = 0; e < QueueDepth; e++) begin
        if (keys_q[e] == keys_q[first]) begin
          words_q[e]     <= write_word_i;
          forwarded_q[e] <= 1'b1;
        end
      end
    end
    if (push_i) begin
      keys_q[free_q]      <= '{slot: op_i.slot, address: op_i.request.address};
      forwarded_q[free_q] <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // No operation works on a word that has not come.
    if (rst_ni && pop_i) pops_answered_entries: assert (answered_o);
  end
`endif
endmodule
