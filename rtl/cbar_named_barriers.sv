// The named barriers of all slots. The first arrival of a round loads its target. The last closes the round and wakes
// all waiters at once, which a search of the warps' wait ids finds. A round's row counts only while its bit in the
// slot's `open` set is high, so closing a round, or loading a slot, writes no round.
module cbar_named_barriers (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  cbar_pkg::step_t        next_i,
  input  cbar_pkg::step_t        step_i,
  input  cbar_pkg::warps_t       warp_i,
  input  cbar_pkg::warps_t       block_i,
  input  cbar_pkg::command_t     command_i,
  input  logic                   occupied_i,
  input  cbar_pkg::warps_t       live_i,         // The block's live warps.
  input  logic                   warp_exits_i,

  input  logic                   arrives_i,
  input  cbar_pkg::gather_t      arrival_i,
  output logic                   refused_o,

  output cbar_pkg::wake_t        wake_o,
  output cbar_pkg::verdict_t     verdict_o,
  output cbar_pkg::follow_up_t   follow_up_o,
  output cbar_pkg::warps_t       waiting_o,
  output cbar_pkg::barriers_t    open_o,
  output logic                   reply_valid_o,
  output cbar_pkg::named_reply_t reply_o,
  output cbar_pkg::word_t        saved_o
);
  localparam int BlockWarps = cbar_pkg::BlockWarps;
  localparam int NumberW    = $clog2(BlockWarps);
  localparam int SumW       = cbar_pkg::SumW;
  localparam int TallyW     = cbar_pkg::TallyW;

  localparam logic [1:0] NoReduction = 0, ReducePopc = 1, ReduceAnd = 2, ReduceOr = 3;

  cbar_pkg::round_t    row, round, round_d;
  cbar_pkg::barriers_t open_d, barrier;
  cbar_pkg::word_t     word;
  logic selected, is_open, write_round, write_open;

  cbar_ram #(.Width($bits(row)), .Depth(cbar_pkg::Slots * cbar_pkg::Barriers)) u_rounds (
    .clk_i,
    .read_i(selected), .read_row_i({next_i.slot, next_i.id}), .read_data_o(row),
    .write_i(write_round), .write_row_i({step_i.slot, step_i.id}), .write_data_i(round_d)
  );

  cbar_ram #(.Width(cbar_pkg::Barriers), .Depth(cbar_pkg::Slots)) u_open (
    .clk_i,
    .read_i(selected), .read_row_i(next_i.slot), .read_data_o(open_o),
    .write_i(write_open), .write_row_i(step_i.slot), .write_data_i(open_d)
  );

  assign selected = next_i.action != cbar_pkg::DoNothing;
  assign barrier  = cbar_pkg::Barriers'(1) << step_i.id;
  assign is_open  = open_o[step_i.id];
  assign round    = is_open ? row : '0;
  assign word     = command_i.data;

  ////////////////
  // An arrival //
  ////////////////

  cbar_pkg::warps_t   others, waiters;
  cbar_pkg::lanes_t   votes;
  logic [NumberW-1:0] number;  // The warp's, within its block.
  logic [SumW-1:0]    sum;
  logic [1:0]         reduction;
  logic arrives, counts, all_wait, completes, waits;

  assign arrives = arrives_i && cbar_pkg::is_named(arrival_i.opcode);
  assign others  = live_i & ~warp_i;

  always_comb begin
    votes = arrival_i.opcode == cbar_pkg::OpRedAnd ? arrival_i.lanes & ~arrival_i.votes : arrival_i.votes;
    case (arrival_i.opcode)
      cbar_pkg::OpRedPopc: reduction = ReducePopc;
      cbar_pkg::OpRedAnd:  reduction = ReduceAnd;
      cbar_pkg::OpRedOr:   reduction = ReduceOr;
      default:             reduction = NoReduction;
    endcase
    // A follow-up completes a round with what the round already holds.
    if (step_i.action == cbar_pkg::DoFollowNamed) begin
      votes     = '0;
      reduction = row.reduction;
    end
  end

  assign sum    = round.sum + SumW'($countones(votes));
  assign number = NumberW'($countones(block_i & ~({cbar_pkg::Warps{1'b1}} << step_i.warp)));

  always_comb begin
    verdict_o = '0;
    refused_o = 1'b0;
    if (arrives && is_open) begin
      refused_o = arrival_i.target != row.target || reduction != row.reduction;
      if (arrival_i.target != row.target) begin
        verdict_o = {1'b1, cbar_pkg::FaultCountMismatch};
      end else if (reduction != row.reduction) begin
        verdict_o = {1'b1, cbar_pkg::FaultMixedReduction};
      end else if (1'(row.seen >> number)) begin
        verdict_o = {1'b1, cbar_pkg::WarnArrivedTwice};
      end else if (row.target == '0 && row.aligned && arrival_i.aligned && arrival_i.tag != row.tag) begin
        verdict_o = {1'b1, cbar_pkg::WarnDifferentSites};
      end
    end else if (warp_exits_i && others == '0 && open_o != '0) begin
      verdict_o = {1'b1, cbar_pkg::WarnIncompleteBarrier};
    end
  end

  assign counts   = arrives && !refused_o;
  assign all_wait = (others & ~waiters) == '0;

  always_comb begin
    if (step_i.action == cbar_pkg::DoFollowNamed) completes = all_wait && row.target == '0;
    else if (arrival_i.target == '0) completes = counts && all_wait;
    else completes = counts && round.arrivals + 1'b1 == arrival_i.target;
  end

  assign waits = counts && !completes && arrival_i.opcode != cbar_pkg::OpArrive;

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
      if (!is_open) {round_d.tag, round_d.aligned} = {arrival_i.tag, arrival_i.aligned};
    end else if (step_i.action == cbar_pkg::DoLaunch || step_i.action == cbar_pkg::DoLoad) begin
      open_d     = '0;
      write_open = 1'b1;
    end else if (step_i.action == cbar_pkg::DoRestore && command_i.part == cbar_pkg::PartNamed) begin
      round_d.tag       = word[55:32];
      round_d.aligned   = word[29];
      round_d.sum       = word[16+:SumW];
      round_d.reduction = word[15:14];
      round_d.arrivals  = word[7+:TallyW];
      round_d.target    = word[0+:TallyW];
      write_round       = 1'b1;
      write_open        = 1'b1;
    end else if (step_i.action == cbar_pkg::DoRestore && command_i.part == cbar_pkg::PartSeen) begin
      round_d.seen = word[0+:BlockWarps];
      write_round  = 1'b1;
    end
  end

  /////////////
  // Waiters //
  /////////////

  cbar_pkg::barrier_t wait_id;
  cbar_pkg::warps_t   whose_id;
  logic restores, starts_waiting;

  assign restores       = step_i.action == cbar_pkg::DoRestore && command_i.part == cbar_pkg::PartFlags;
  assign starts_waiting = waits || (restores && word[4]);

  // After an exit this reads the ids of all other warps together. If they differ the result is of no use, but then no
  // follow-up can complete a round, whichever it looks at.
  assign whose_id = warp_exits_i ? others : step_i.action == cbar_pkg::DoSave ? warp_i : '0;

  cbar_warp_cam #(.Width(cbar_pkg::BarrierW)) u_wait_ids (
    .clk_i,
    .write_i(starts_waiting ? warp_i : '0), .write_key_i(restores ? word[0+:cbar_pkg::BarrierW] : step_i.id),
    .read_i(whose_id & waiting_o), .read_key_o(wait_id),
    .search_i(block_i & waiting_o), .search_key_i(step_i.id), .found_o(waiters)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) waiting_o <= '0;
    else if (step_i.action == cbar_pkg::DoFree) waiting_o <= waiting_o & ~block_i;
    else if (completes) waiting_o <= waiting_o & ~waiters;
    else if (starts_waiting) waiting_o <= waiting_o | warp_i;
  end

  //////////////////////////////////
  // Follow-ups, replies, context //
  //////////////////////////////////

  cbar_pkg::barriers_t unreplied;

  always_comb begin
    case (step_i.action)
      cbar_pkg::DoProbe:       unreplied = occupied_i ? open_o : '0;
      cbar_pkg::DoFollowReply: unreplied = open_o & ({cbar_pkg::Barriers{1'b1}} << step_i.id << 1);
      default:                 unreplied = '0;
    endcase
  end

  always_comb begin
    follow_up_o = '0;
    if (warp_exits_i && others != '0 && (others & ~waiting_o) == '0) begin
      follow_up_o = {cbar_pkg::DoFollowNamed, wait_id};
    end else if (unreplied != '0) begin
      follow_up_o = {cbar_pkg::DoFollowReply, cbar_pkg::BarrierW'(cbar_pkg::lowest(64'(unreplied)))};
    end
  end

  // No step executes in the cycle after a follow-up, so the row and the waiters still stand when the reply shows.
  always_ff @(posedge clk_i) reply_valid_o <= rst_ni && step_i.action == cbar_pkg::DoFollowReply;

  assign reply_o = {step_i.id, row.arrivals, row.target, waiters};

  always_comb begin
    case (command_i.part)
      cbar_pkg::PartBlock: saved_o = 64'(open_o) << 16;
      cbar_pkg::PartSeen:  saved_o = 64'(round.seen);
      cbar_pkg::PartFlags: saved_o = 64'({waiting_o[step_i.warp], 4'(wait_id)});
      cbar_pkg::PartNamed: saved_o = {32'(round.tag), 3'(round.aligned), 13'(round.sum), round.reduction,
                                      7'(round.arrivals), 7'(round.target)};
      default:             saved_o = '0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, arrival_i, command_i, word};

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
