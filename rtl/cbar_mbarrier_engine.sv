// Reads, changes and writes mbarriers in shared memory. An operation takes two steps: the first checks it and queues
// its read, or has it sent to another block; the second comes when its word has, and applies it. Other steps go on
// in between, so memory's latency delays only mbarriers.
module cbar_mbarrier_engine import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic          clk_i,           // Everything acts on its rising edge.
  input  logic          rst_ni,          // Synchronous, active low.

  input  step_t         step_i,          // The step that is executing.
  input  warps_t        warp_i,          // Its warp, as a set.
  input  place_t        placement_i,     // Its block's cluster, rank and warps.
  input  operation_t    op_i,            // Its operands, if it is an operation.
  input  down_t         message_i,       // Its operands, if it is a down message.
  input  warps_t        live_i,          // The block's live warps.
  input  logic          warp_parked_i,   // The warp has a suspended try_wait.

  // For the choice of the next step.
  input  logic          executing_i,     // A step is executing, and may yet push.
  output logic          room_o,          // For another operation and its read.
  output logic          due_o,           // The oldest operation can take its second step.
  output mbarrier_op_t  oldest_o,        // That operation.
  input  logic          done_i,          // It is taking that step, or being dropped.
  output logic          empty_o,         // No operation or request is in flight.

  output logic          memory_valid_o,  // A request for shared memory.
  input  logic          memory_ready_i,  // Memory takes it.
  output word_request_t memory_o,        // A read or a write of one word.
  input  logic          word_valid_i,    // Memory answers the oldest read.
  input  word_t         word_i,          // The word that it read.

  output logic          sends_o,         // The operation goes to another block.
  output errand_t       request_o,       // What is sent.
  output logic          parks_o,         // It is a try_wait that is suspended.
  output logic          phase_ends_o,    // It ends its object's phase.
  output wake_t         wake_o,          // Whom the step wakes, or zero.
  output exception_t    exception_o      // The step's fault or warning, or zero.
);
  ////////////////
  // First step //
  ////////////////

  mbarrier_op_t entry;
  exception_t   issue_exception;
  logic issues, receives, for_peer, can_travel, enters;

  assign issues     = step_i.action == DoMbarrierIssue;
  assign receives   = step_i.action == DoRemote;
  assign for_peer   = op_i.rank != 8'(placement_i.rank);
  assign can_travel = may_be_remote(op_i.opcode) && !(is_arrival(op_i.opcode) && op_i.no_complete);

  assign request_o  = '{opcode: op_i.opcode, warp: op_i.warp, tag: op_i.tag, count: op_i.count, value: op_i.value,
                        address: op_i.address, lanes: op_i.lanes};

  always_comb begin
    issue_exception = '0;
    entry           = '0;
    if (issues) begin
      entry = '{slot: step_i.slot, origin: placement_i.rank, too_late: 1'b0, no_complete: op_i.no_complete,
                parity: op_i.parity, request: request_o};
      if (op_i.rank >= 8'(placement_i.cluster_size)) begin
        issue_exception = raise(FaultBadAddress);
      end else if (op_i.address[2:0] != '0 || (for_peer && !can_travel)) begin
        issue_exception = raise(FaultMbarrierInvalid);
      end
    end else if (receives) begin
      entry = '{slot: step_i.slot, origin: message_i.origin, too_late: live_i == '0, no_complete: 1'b0, parity: 1'b0,
                request: message_i.errand};
    end
  end

  assign sends_o = issues && !issue_exception.raised && for_peer;
  assign enters  = (issues && !issue_exception.raised && !for_peer) || receives;

  /////////////////
  // Second step //
  /////////////////

  exception_t  update_exception;
  word_t       word, new_word;
  logic [20:0] result;
  logic answered, is_legal, drains, applies, takes_effect, from_peer, writes;

  // The oldest operation's word can no longer change, so the arithmetic is done while its step is being selected.
  cbar_mbarrier_update #(`CBAR_CONFIG) u_update (
    .clk_i,
    .enable_i(answered && !done_i), .op_i(oldest_o), .word_i(word),
    .exception_o(update_exception), .takes_effect_o(is_legal), .word_o(new_word), .phase_ends_o(drains),
    .result_o(result)
  );

  assign applies      = step_i.action == DoMbarrier;
  assign takes_effect = applies && is_legal;
  assign from_peer    = oldest_o.origin != placement_i.rank;
  assign exception_o  = applies ? update_exception : issue_exception;
  assign writes       = takes_effect && !is_poll(oldest_o.request.opcode);
  assign phase_ends_o = takes_effect && drains;
  assign parks_o      = takes_effect && oldest_o.request.opcode == OpMbarTryWait && !result[0] &&
                        oldest_o.request.value != '0 && !warp_parked_i;

  always_comb begin
    wake_o = '0;
    if (sends_o && op_i.lanes != '0) begin
      wake_o = '{warps: warp_i, lanes: op_i.lanes, result: '0};
    end else if (takes_effect && !from_peer && !parks_o && oldest_o.request.lanes != '0) begin
      wake_o = '{warps: warp_i, lanes: oldest_o.request.lanes, result: 32'(result)};
    end
  end

  ////////////
  // Queues //
  ////////////

  word_request_t access, head;
  logic in_flight, queue_room, memory_room;

  assign access = '{write: applies, slot: step_i.slot, data: applies ? new_word : '0,
                    address: applies ? oldest_o.request.address : entry.request.address};

  cbar_mbarrier_queue #(`CBAR_CONFIG) u_queue (
    .clk_i, .rst_ni,
    .reserve_i(executing_i), .ready_o(queue_room), .push_i(enters), .op_i(entry),
    .word_valid_i, .word_i,
    .valid_o(in_flight), .answered_o(answered), .op_o(oldest_o), .word_o(word), .pop_i(done_i),
    .write_i(writes), .write_word_i(new_word)
  );

  cbar_fifo #(.Width(WordRequestW), .Depth(QueueDepth), .LatePush(1'b1)) u_memory_queue (
    .clk_i, .rst_ni,
    .reserve_i(executing_i), .ready_o(memory_room), .push_i(enters || writes),
    .data_i(access),
    .valid_o(memory_valid_o), .head_o(head), .pop_i(memory_valid_o && memory_ready_i)
  );

  assign memory_o = memory_valid_o ? head : '0;
  assign room_o   = queue_room && memory_room;
  assign due_o    = answered && memory_room;
  assign empty_o  = !in_flight && !memory_valid_o;

  logic unused;
  assign unused = ^{step_i, placement_i, op_i, message_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // An operation is known to be remote by its origin alone.
    if (rst_ni && receives) remote_comes_from_a_peer: assert (message_i.origin != placement_i.rank);
  end
`endif
endmodule
