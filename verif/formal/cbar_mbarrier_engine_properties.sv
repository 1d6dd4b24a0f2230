// The engine's two queues, with a memory that has any latency and any back-pressure.
module cbar_mbarrier_engine_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic  clk_i,
  input logic  rst_ni,
  input step_t step_i,
  input logic  executing_i,
  input logic  done_i,
  input logic  room_o,
  input logic  due_o,
  input logic  empty_o,
  input logic  word_valid_i,
  input logic  enters,
  input logic  answered,
  input logic  queue_room
);
  cbar_mbarrier_contract #(`CBAR_CONFIG) u_steps (.room_i(room_o), .due_i(due_o), .*);

  // A read counts from when it is queued, so this memory may answer sooner than a real one can.
  logic [2:0] reads_q;

  always_ff @(posedge clk_i) reads_q <= rst_ni ? reads_q + 3'(enters) - 3'(word_valid_i) : '0;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (word_valid_i) sm_memory_answers_reads: assert (reads_q != '0);

      if (empty_o) empty_engine_has_no_word: assert (!answered && reads_q == '0);

      mbarrier_queue_fills: cover (!queue_room && !executing_i && answered);
    end
  end
endmodule
