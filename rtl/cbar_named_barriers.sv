// The named barriers of all slots. The first arrival of a round loads its target. The last closes the round and wakes
// all waiters at once, which a search of the warps' wait ids finds. A round's row counts only while its bit in the
// slot's `open` set is high, so closing a round, or loading a slot, writes no round.
module cbar_named_barriers import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic         clk_i,                 // Everything acts on its rising edge.
  input  logic         rst_ni,                // Synchronous, active low.

  input  step_t        next_i,                // The step that is being selected, whose rows are read now.
  input  step_t        step_i,                // The step that is executing.
  input  warps_t       warp_i,                // Its warp, as a set.
  input  warps_t       block_i,               // The warps of its slot.
  input  command_t     command_i,             // Its operands, if it is a command.
  input  logic         occupied_i,            // The slot has a block.
  input  warps_t       live_i,                // The block's live warps.
  input  logic         warp_exits_i,          // The step takes the warp's last lanes.

  input  logic         arrives_i,             // All live lanes of the warp have come to a barrier.
  input  gather_t      arrival_i,             // What they came with.
  output logic         refused_o,             // The arrival faults.

  output wake_t        wake_o,                // Whom the step wakes, or zero.
  output exception_t   exception_o,           // The step's fault or warning, or zero.
  output follow_up_t   follow_up_o,           // What the step leaves to do, or zero.
  output warps_t       waiting_o,             // Warps that wait at a named barrier.
  output barriers_t    open_o,                // The slot's barriers that have a round under way.
  output logic         reply_valid_o,         // A reply to a probe.
  output named_reply_t reply_o,               // One open barrier's state.
  output word_t        saved_o,               // This part's bits of the word that a save asks for.
  output logic         parity_error_o,        // A row that the step uses has a flipped bit.

  // Of the step of the cycle before.
  output logic [31:0]  late_result_o,         // The result of its wake, or zero.
  output logic         late_arrived_twice_o,  // It earned this warning, in place of any other.
  output word_t        late_saved_o,          // More bits of the word that it saved.
  output logic         late_parity_error_o    // Its totals have a flipped bit.
);
  round_t      row, round, round_d;
  barriers_t   open_d, barrier;
  named_word_t word;
  logic selected, is_open, write_round, write_open, round_error, open_error;

  cbar_parity_ram #(.Width($bits(round_t)), .Depth(Slots * Barriers), .HasParity(HasParity)) u_rounds (
    .clk_i,
    .read_i(selected), .read_row_i({next_i.slot, next_i.id}), .read_data_o(row),
    .in_use_i(occupied_i && is_open), .error_o(round_error),
    .write_i(write_round), .write_row_i({step_i.slot, step_i.id}), .write_data_i(round_d)
  );

  cbar_parity_ram #(.Width(Barriers), .Depth(Slots), .HasParity(HasParity)) u_open (
    .clk_i,
    .read_i(selected), .read_row_i(next_i.slot), .read_data_o(open_o),
    .in_use_i(occupied_i), .error_o(open_error),
    .write_i(write_open), .write_row_i(step_i.slot), .write_data_i(open_d)
  );

  assign parity_error_o = round_error || open_error;

  assign selected = next_i.action != DoNothing;
  assign barrier  = Barriers'(1) << step_i.id;
  assign is_open  = open_o[step_i.id];
  assign round    = is_open ? row : '0;
  assign word     = command_i.data;

  ////////////////
  // An arrival //
  ////////////////

  warps_t     others, waiters;
  lanes_t     votes;
  reduction_e reduction;
  logic gathers, arrives, counts, all_wait, completes, waits;

  assign gathers = step_i.action inside {DoGather, DoFollowGather};
  assign arrives = arrives_i && is_named(arrival_i.opcode);
  assign others  = live_i & ~warp_i;

  always_comb begin
    votes = arrival_i.opcode == OpRedAnd ? arrival_i.lanes & ~arrival_i.votes : arrival_i.votes;
    case (arrival_i.opcode)
      OpRedPopc: reduction = ReducePopc;
      OpRedAnd:  reduction = ReduceAnd;
      OpRedOr:   reduction = ReduceOr;
      default:   reduction = NoReduction;
    endcase
    // A follow-up completes a round with what the round already holds.
    if (step_i.action == DoFollowNamed) begin
      votes     = '0;
      reduction = row.reduction;
    end
  end

  cbar_named_totals #(`CBAR_CONFIG) u_totals (
    .clk_i, .rst_ni, .step_i, .block_i, .command_i,
    .is_open_i(is_open), .counts_i(counts), .votes_i(votes), .completes_i(completes), .reduction_i(reduction),
    .result_o(late_result_o), .arrived_twice_o(late_arrived_twice_o), .saved_o(late_saved_o),
    .parity_error_o(late_parity_error_o)
  );

  always_comb begin
    exception_o = '0;
    refused_o = 1'b0;
    if (arrives && is_open) begin
      refused_o = arrival_i.target != row.target || reduction != row.reduction;
      if (arrival_i.target != row.target) begin
        exception_o = raise(FaultCountMismatch);
      end else if (reduction != row.reduction) begin
        exception_o = raise(FaultMixedReduction);
      end else if (row.target == '0 && row.aligned && arrival_i.aligned && arrival_i.tag != row.tag) begin
        exception_o = raise(WarnDifferentSites);
      end
    end else if (warp_exits_i && others == '0 && open_o != '0) begin
      exception_o = raise(WarnIncompleteBarrier);
    end
  end

  assign counts   = arrives && !refused_o;
  assign all_wait = (others & ~waiters) == '0;

  always_comb begin
    if (step_i.action == DoFollowNamed) completes = all_wait && row.target == '0;
    else if (arrival_i.target == '0) completes = counts && all_wait;
    else completes = counts && (is_open ? row.arrivals + 1'b1 == row.target : arrival_i.target == 1);
  end

  assign waits = counts && !completes && arrival_i.opcode != OpArrive;

  always_comb begin
    wake_o = '0;
    if (completes || (counts && !waits)) begin
      wake_o.warps = (completes ? waiters : '0) | (arrives ? warp_i : '0);
      wake_o.lanes = '1;
    end
  end

  ////////////
  // Rounds //
  ////////////

  always_comb begin
    round_d     = round;
    open_d      = completes ? open_o & ~barrier : open_o | barrier;
    write_round = counts;
    write_open  = counts || completes;
    if (gathers) begin
      round_d.reduction = reduction;
      round_d.arrivals  = round.arrivals + 1'b1;
      round_d.target    = arrival_i.target;
      if (!is_open) begin
        round_d.tag     = arrival_i.tag;
        round_d.aligned = arrival_i.aligned;
      end
    end else if (step_i.action == DoLaunch || step_i.action == DoLoad) begin
      open_d     = '0;
      write_open = 1'b1;
    end else if (step_i.action == DoRestore && command_i.part == PartNamed) begin
      round_d.tag       = TagW'(word.tag);
      round_d.aligned   = word.aligned[0];
      round_d.reduction = reduction_e'(word.reduction);
      round_d.arrivals  = TallyW'(word.arrivals);
      round_d.target    = TallyW'(word.target);
      write_round       = 1'b1;
      write_open        = 1'b1;
    end
  end

  /////////////
  // Waiters //
  /////////////

  flags_word_t flags;
  barrier_t    wait_id;
  warps_t      whose_id;
  logic restores, starts_waiting;

  assign flags          = command_i.data;
  assign restores       = step_i.action == DoRestore && command_i.part == PartFlags;
  assign starts_waiting = waits || (restores && flags.named_wait);

  // After an exit this reads the ids of all other warps together. If they differ the result is of no use, but then no
  // follow-up can complete a round, whichever it looks at.
  assign whose_id = step_i.action == DoExit ? others : step_i.action == DoSave ? warp_i : '0;

  // An id counts only while its warp waits, so it is written before that is known.
  cbar_warp_cam #(.Width(BarrierW), `CBAR_CONFIG) u_wait_ids (
    .clk_i,
    .write_i(gathers || restores ? warp_i : '0),
    .write_key_i(restores ? BarrierW'(flags.wait_id) : step_i.id),
    .read_i(whose_id & waiting_o), .read_key_o(wait_id),
    .search_i(block_i & waiting_o), .search_key_i(step_i.id), .found_o(waiters)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) waiting_o <= '0;
    else if (step_i.action == DoFree) waiting_o <= waiting_o & ~block_i;
    else if (completes) waiting_o <= waiting_o & ~waiters;
    else if (starts_waiting) waiting_o <= waiting_o | warp_i;
  end

  //////////////////////////////////
  // Follow-ups, replies, context //
  //////////////////////////////////

  barriers_t unreplied;

  always_comb begin
    case (HasSnapshots ? step_i.action : DoNothing)
      DoProbe:       unreplied = occupied_i ? open_o : '0;
      DoFollowReply: unreplied = open_o & ({Barriers{1'b1}} << step_i.id << 1);
      default:       unreplied = '0;
    endcase
  end

  always_comb begin
    follow_up_o = '0;
    if (warp_exits_i && others != '0 && (others & ~waiting_o) == '0) begin
      follow_up_o = '{action: DoFollowNamed, id: wait_id};
    end else if (unreplied != '0) begin
      follow_up_o = '{action: DoFollowReply, id: BarrierW'(lowest(64'(unreplied)))};
    end
  end

  // No step executes in the cycle after a follow-up, so the row and the waiters still stand when the reply shows.
  always_ff @(posedge clk_i) reply_valid_o <= HasSnapshots && rst_ni && step_i.action == DoFollowReply;

  assign reply_o = HasSnapshots ?
      named_reply_t'{id: step_i.id, arrivals: row.arrivals, target: row.target, waiters: waiters} : '0;

  always_comb begin
    case (command_i.part)
      PartBlock: saved_o = block_word_t'{open: 16'(open_o), default: '0};
      PartFlags: saved_o = flags_word_t'{named_wait: |(waiting_o & warp_i), wait_id: 4'(wait_id), default: '0};
      PartNamed: saved_o = named_word_t'{tag: 32'(round.tag), aligned: 3'(round.aligned), sum: '0,
                                         reduction: round.reduction, arrivals: 7'(round.arrivals),
                                         target: 7'(round.target)};
      default:   saved_o = '0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, arrival_i, command_i, word, flags};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // A warp that waits is stopped.
      if (gathers || warp_exits_i) sm_holds_named_waiters: assert (~|(waiting_o & warp_i));
      // Nobody waits on a round that has closed.
      if (arrives && !is_open) closed_round_has_no_waiters: assert (waiters == '0);
      // An open round is short of its target, so its counter cannot overflow.
      if (arrives && is_open) open_round_is_incomplete: assert (row.arrivals != '0 &&
          row.arrivals < (row.target != '0 ? row.target : TallyW'(BlockWarps)));
    end
  end
`endif
endmodule
