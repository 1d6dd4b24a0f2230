// The named barriers of all slots. The first arrival of a round loads its target. The last closes the round and wakes
// all waiters at once, which a search of the warps' wait ids finds. A round's row counts only while its bit in the
// slot's `open` set is high, so closing a round, or loading a slot, writes no round.
module cbar_named_barriers import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic         clk_i,          // Everything acts on its rising edge.
  input  logic         rst_ni,         // Synchronous, active low.

  input  step_t        next_i,         // The step that is being selected, whose rows are read now.
  input  step_t        step_i,         // The step that is executing.
  input  warps_t       warp_i,         // Its warp, as a set.
  input  warps_t       block_i,        // The warps of its slot.
  input  command_t     command_i,      // Its operands, if it is a command.
  input  logic         occupied_i,     // The slot has a block.
  input  warps_t       live_i,         // The block's live warps.
  input  logic         warp_exits_i,   // The step takes the warp's last lanes.

  input  logic         arrives_i,      // All live lanes of the warp have come to a barrier.
  input  gather_t      arrival_i,      // What they came with.
  output logic         refused_o,      // The arrival faults.

  output wake_t        wake_o,         // Whom the step wakes, or zero.
  output exception_t   exception_o,    // The step's fault or warning, or zero.
  output follow_up_t   follow_up_o,    // What the step leaves to do, or zero.
  output warps_t       waiting_o,      // Warps that wait at a named barrier.
  output barriers_t    open_o,         // The slot's barriers that have a round under way.
  output logic         reply_valid_o,  // A reply to a probe.
  output named_reply_t reply_o,        // One open barrier's state.
  output word_t        saved_o         // This part's bits of the word that a save asks for.
);
  localparam int NumberW    = $clog2(BlockWarps);

  localparam logic [1:0] NoReduction = 0, ReducePopc = 1, ReduceAnd = 2, ReduceOr = 3;

  round_t      row, round, round_d;
  barriers_t   open_d, barrier;
  named_word_t word;
  logic selected, is_open, write_round, write_open;

  cbar_ram #(.Width($bits(round_t)), .Depth(Slots * Barriers)) u_rounds (
    .clk_i,
    .read_i(selected), .read_row_i({next_i.slot, next_i.id}), .read_data_o(row),
    .write_i(write_round), .write_row_i({step_i.slot, step_i.id}), .write_data_i(round_d)
  );

  cbar_ram #(.Width(Barriers), .Depth(Slots)) u_open (
    .clk_i,
    .read_i(selected), .read_row_i(next_i.slot), .read_data_o(open_o),
    .write_i(write_open), .write_row_i(step_i.slot), .write_data_i(open_d)
  );

  assign selected = next_i.action != DoNothing;
  assign barrier  = Barriers'(1) << step_i.id;
  assign is_open  = open_o[step_i.id];
  assign round    = is_open ? row : '0;
  assign word     = command_i.data;

  ////////////////
  // An arrival //
  ////////////////

  warps_t             others, waiters;
  lanes_t             votes;
  logic [NumberW-1:0] number;  // The warp's, within its block.
  logic [SumW-1:0]    sum;
  logic [1:0]         reduction;
  logic arrives, counts, all_wait, completes, waits;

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

  assign sum    = round.sum + SumW'($countones(votes));
  assign number = NumberW'($countones(block_i & ~({Warps{1'b1}} << step_i.warp)));

  always_comb begin
    exception_o = '0;
    refused_o = 1'b0;
    if (arrives && is_open) begin
      refused_o = arrival_i.target != row.target || reduction != row.reduction;
      if (arrival_i.target != row.target) begin
        exception_o = raise(FaultCountMismatch);
      end else if (reduction != row.reduction) begin
        exception_o = raise(FaultMixedReduction);
      end else if (1'(row.seen >> number)) begin
        exception_o = raise(WarnArrivedTwice);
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
    else completes = counts && round.arrivals + 1'b1 == arrival_i.target;
  end

  assign waits = counts && !completes && arrival_i.opcode != OpArrive;

  always_comb begin
    wake_o = '0;
    if (completes || (counts && !waits)) begin
      wake_o.warps = (completes ? waiters : '0) | (arrives ? warp_i : '0);
      wake_o.lanes = '1;
      case (reduction)
        ReduceAnd: wake_o.result = 32'(round.sum == '0 && votes == '0);
        ReduceOr:  wake_o.result = 32'(round.sum != '0 || votes != '0);
        default:   wake_o.result = 32'(sum);
      endcase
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
    if (arrives) begin
      round_d.seen      = round.seen | BlockWarps'(1) << number;
      round_d.sum       = sum;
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
      round_d.sum       = SumW'(word.sum);
      round_d.reduction = word.reduction;
      round_d.arrivals  = TallyW'(word.arrivals);
      round_d.target    = TallyW'(word.target);
      write_round       = 1'b1;
      write_open        = 1'b1;
    end else if (step_i.action == DoRestore && command_i.part == PartSeen) begin
      round_d.seen = BlockWarps'(command_i.data);
      write_round  = 1'b1;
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
  assign whose_id = warp_exits_i ? others : step_i.action == DoSave ? warp_i : '0;

  cbar_warp_cam #(.Width(BarrierW), `CBAR_CONFIG) u_wait_ids (
    .clk_i,
    .write_i(starts_waiting ? warp_i : '0), .write_key_i(restores ? BarrierW'(flags.wait_id) : step_i.id),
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
    case (step_i.action)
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
  always_ff @(posedge clk_i) reply_valid_o <= rst_ni && step_i.action == DoFollowReply;

  assign reply_o = '{id: step_i.id, arrivals: row.arrivals, target: row.target, waiters: waiters};

  always_comb begin
    case (command_i.part)
      PartBlock: saved_o = block_word_t'{open: 16'(open_o), default: '0};
      PartSeen:  saved_o = 64'(round.seen);
      PartFlags: saved_o = flags_word_t'{named_wait: waiting_o[step_i.warp], wait_id: 4'(wait_id), default: '0};
      PartNamed: saved_o = named_word_t'{tag: 32'(round.tag), aligned: 3'(round.aligned), sum: 13'(round.sum),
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
      if (arrives || warp_exits_i) sm_holds_named_waiters: assert (!waiting_o[step_i.warp]);
      // Nobody waits on a round that has closed.
      if (arrives && !is_open) closed_round_has_no_waiters: assert (waiters == '0);
      // An open round is short of its target, so its counter cannot overflow.
      if (arrives && is_open) open_round_is_incomplete: assert (row.arrivals != '0 &&
          row.arrivals < (row.target != '0 ? row.target : TallyW'(BlockWarps)));
    end
  end
`endif
endmodule
