// Reads, changes and writes mbarriers in shared memory. An operation takes two steps: the first checks it and queues
// its read, or has it sent to another block; the second comes when its word has, and applies it. Other steps go on
// in between, so memory's latency delays only mbarriers.
module cbar_mbarrier_engine (
  input  logic                    clk_i,
  input  logic                    rst_ni,

  input  cbar_pkg::step_t         step_i,
  input  cbar_pkg::warps_t        warp_i,
  input  cbar_pkg::place_t        place_i,
  input  cbar_pkg::operation_t    op_i,
  input  cbar_pkg::down_t         message_i,
  input  cbar_pkg::warps_t        live_i,          // The block's live warps.
  input  logic                    warp_parked_i,

  // For the choice of the next step.
  input  logic                    executing_i,
  output logic                    room_o,          // For another operation and its read.
  output logic                    due_o,           // The oldest operation can take its second step.
  output cbar_pkg::mbarrier_op_t  oldest_o,
  input  logic                    done_i,          // It is taking that step, or being dropped.
  output logic                    empty_o,

  output logic                    memory_valid_o,
  input  logic                    memory_ready_i,
  output cbar_pkg::word_request_t memory_o,
  input  logic                    word_valid_i,
  input  cbar_pkg::word_t         word_i,

  output logic                    sends_o,         // The operation goes to another block.
  output logic                    parks_o,
  output logic                    phase_ends_o,
  output cbar_pkg::wake_t         wake_o,
  output cbar_pkg::verdict_t      verdict_o
);
  ////////////////
  // First step //
  ////////////////

  cbar_pkg::mbarrier_op_t entry;
  cbar_pkg::verdict_t     issue_verdict;
  logic issues, receives, for_peer, can_travel, enters;

  assign issues   = step_i.action == cbar_pkg::DoMbarrierIssue;
  assign receives = step_i.action == cbar_pkg::DoRemote;
  assign for_peer = op_i.rank != 8'(place_i.rank);

  always_comb begin
    case (op_i.opcode)
      cbar_pkg::OpMbarExpectTx, cbar_pkg::OpMbarCompleteTx: can_travel = 1'b1;
      cbar_pkg::OpMbarArrive, cbar_pkg::OpMbarDrop:         can_travel = !op_i.no_complete;
      default:                                              can_travel = 1'b0;
    endcase
  end

  always_comb begin
    issue_verdict = '0;
    entry         = '0;
    if (issues) begin
      entry = {step_i.slot, place_i.rank, 1'b0, op_i.no_complete, op_i.parity,
               op_i.opcode, op_i.warp, op_i.tag, op_i.count, op_i.value, op_i.address, op_i.lanes};
      if (op_i.rank >= 8'(place_i.cluster_size)) begin
        issue_verdict = {1'b1, cbar_pkg::FaultBadAddress};
      end else if (op_i.address[2:0] != '0 || (for_peer && !can_travel)) begin
        issue_verdict = {1'b1, cbar_pkg::FaultMbarrierInvalid};
      end
    end else if (receives) begin
      entry = {step_i.slot, message_i.origin, live_i == '0, 2'b00, message_i.errand};
    end
  end

  assign sends_o = issues && !issue_verdict.raised && for_peer;
  assign enters  = (issues && !issue_verdict.raised && !for_peer) || receives;

  /////////////////
  // Second step //
  /////////////////

  cbar_pkg::verdict_t update_verdict;
  cbar_pkg::word_t    word, new_word;
  logic [20:0]        result;
  logic answered, is_legal, drains, applies, takes_effect, from_peer, writes;

  // The oldest operation's word can no longer change, so the arithmetic is done while its step is being selected.
  cbar_mbarrier_update u_update (
    .clk_i,
    .enable_i(answered && !done_i), .op_i(oldest_o), .word_i(word),
    .verdict_o(update_verdict), .takes_effect_o(is_legal), .word_o(new_word), .phase_ends_o(drains), .result_o(result)
  );

  assign applies      = step_i.action == cbar_pkg::DoMbarrier;
  assign takes_effect = applies && is_legal;
  assign from_peer    = oldest_o.origin != place_i.rank;
  assign verdict_o    = applies ? update_verdict : issue_verdict;
  assign writes       = takes_effect && oldest_o.errand.opcode < cbar_pkg::OpMbarTestWait;
  assign phase_ends_o = takes_effect && drains;
  assign parks_o      = takes_effect && oldest_o.errand.opcode == cbar_pkg::OpMbarTryWait && !result[0] &&
                        oldest_o.errand.value != '0 && !warp_parked_i;

  always_comb begin
    wake_o = '0;
    if (sends_o && op_i.lanes != '0) begin
      wake_o = {warp_i, op_i.lanes, 32'd0};
    end else if (takes_effect && !from_peer && !parks_o && oldest_o.errand.lanes != '0) begin
      wake_o = {warp_i, oldest_o.errand.lanes, 32'(result)};
    end
  end

  ////////////
  // Queues //
  ////////////

  logic in_flight, queue_room, memory_room;

  cbar_mbarrier_queue u_queue (
    .clk_i, .rst_ni,
    .reserve_i(executing_i), .ready_o(queue_room), .push_i(enters), .op_i(entry),
    .word_valid_i, .word_i,
    .valid_o(in_flight), .answered_o(answered), .op_o(oldest_o), .word_o(word), .pop_i(done_i),
    .write_i(writes), .write_word_i(new_word)
  );

  cbar_fifo #(.Width(cbar_pkg::WordRequestW), .Depth(4)) u_memory_queue (
    .clk_i, .rst_ni,
    .reserve_i(executing_i), .ready_o(memory_room), .push_i(enters || writes),
    .data_i(applies ? {1'b1, step_i.slot, oldest_o.errand.address, new_word}
                    : {1'b0, step_i.slot, entry.errand.address, 64'd0}),
    .valid_o(memory_valid_o), .head_o(memory_o), .pop_i(memory_valid_o && memory_ready_i)
  );

  assign room_o  = queue_room && memory_room;
  assign due_o   = answered && memory_room;
  assign empty_o = !in_flight && !memory_valid_o;

  logic unused;
  assign unused = ^{step_i, place_i, op_i, message_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // An operation is known to be remote by its origin alone.
    if (rst_ni && receives) remote_comes_from_a_peer: assert (message_i.origin != place_i.rank);
  end
`endif
endmodule
