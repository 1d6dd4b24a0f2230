// What the arrivals of each named round have brought: the set of warps and the sum of the votes. Neither decides who
// wakes, and both need a population count. So this works a cycle behind the step, and its outputs join the step's own
// as those show.
module cbar_named_totals import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic        clk_i,            // Everything acts on its rising edge.
  input  logic        rst_ni,           // Synchronous, active low.

  input  step_t       step_i,           // The step that is executing.
  input  warps_t      block_i,          // The warps of its slot.
  input  command_t    command_i,        // Its operands, if it is a command.
  input  logic        is_open_i,        // Its barrier has a round under way.
  input  logic        counts_i,         // Its warp arrives in that round.
  input  lanes_t      votes_i,          // The lanes that add to the sum.
  input  logic        completes_i,      // The round ends.
  input  reduction_e  reduction_i,      // What the round works out.

  // Of the step of the cycle before.
  output logic [31:0] result_o,         // The result of its wake, or zero.
  output logic        arrived_twice_o,  // Its warp was in the round already.
  output word_t       saved_o,          // This part's bits of the word that it saved.
  output logic        parity_error_o    // Its row has a flipped bit.
);
  // Each population count is cut in two by the clock: so many bits are counted first, and the counts added later.
  localparam int WarpChunk = 16, WarpChunks = (Warps + WarpChunk - 1) / WarpChunk;
  localparam int LaneChunk = 8, LaneChunks = (Lanes + LaneChunk - 1) / LaneChunk;
  localparam int NumberW   = $clog2(BlockWarps);
  localparam int RestoredW = BlockWarps > SumW ? BlockWarps : SumW;

  logic [WarpChunks-1:0][WarpChunk-1:0]       below;  // The block's warps that come before the step's.
  logic [WarpChunks-1:0][$clog2(WarpChunk):0] below_q;
  logic [LaneChunks-1:0][LaneChunk-1:0]       votes;
  logic [LaneChunks-1:0][$clog2(LaneChunk):0] votes_q;
  logic [SlotW+BarrierW-1:0]                  row_q;
  logic [RestoredW-1:0]                       restored_q;

  totals_t     row, earlier, totals;
  named_word_t word;
  reduction_e  reduction_q;
  logic uses_row, was_open_q, counts_q, completes_q, restores_sum_q, restores_seen_q, saves_sum_q, saves_seen_q, writes;

  cbar_parity_ram #(.Width($bits(totals_t)), .Depth(Slots * Barriers), .HasParity(HasParity)) u_rows (
    .clk_i,
    .read_i(uses_row), .read_row_i({step_i.slot, step_i.id}), .read_data_o(row),
    .in_use_i(was_open_q), .error_o(parity_error_o),
    .write_i(writes), .write_row_i(row_q), .write_data_i(totals)
  );

  /////////////////////
  // During the step //
  /////////////////////

  assign word     = command_i.data;
  assign uses_row = step_i.action inside {DoGather, DoFollowGather, DoFollowNamed, DoSave, DoRestore};
  assign below    = (WarpChunks * WarpChunk)'(warps_t'(block_i & ~({Warps{1'b1}} << step_i.warp)));
  assign votes    = (LaneChunks * LaneChunk)'(votes_i);

  always_ff @(posedge clk_i) begin
    if (uses_row) begin
      for (int c = 0; c < WarpChunks; c++) below_q[c] <= ($clog2(WarpChunk) + 1)'($countones(below[c]));
      for (int c = 0; c < LaneChunks; c++) votes_q[c] <= ($clog2(LaneChunk) + 1)'($countones(votes[c]));
      row_q       <= {step_i.slot, step_i.id};
      restored_q  <= command_i.part == PartNamed ? RestoredW'(word.sum) : RestoredW'(command_i.data);
      reduction_q <= reduction_i;
    end
    was_open_q      <= rst_ni && uses_row && is_open_i;
    counts_q        <= rst_ni && counts_i;
    completes_q     <= rst_ni && completes_i;
    restores_sum_q  <= rst_ni && step_i.action == DoRestore && command_i.part == PartNamed;
    restores_seen_q <= rst_ni && step_i.action == DoRestore && command_i.part == PartSeen;
    saves_sum_q     <= step_i.action == DoSave && command_i.part == PartNamed;
    saves_seen_q    <= step_i.action == DoSave && command_i.part == PartSeen;
  end

  ///////////////////
  // A cycle later //
  ///////////////////

  logic [NumberW-1:0] number;  // The warp's, within its block.
  logic [SumW-1:0]    sum;
  logic               any_vote;

  assign earlier  = was_open_q ? row : '0;
  assign writes   = counts_q || restores_sum_q || restores_seen_q;
  assign any_vote = earlier.sum != '0 || votes_q != '0;

  always_comb begin
    number = '0;
    sum    = earlier.sum;
    for (int c = 0; c < WarpChunks; c++) number += NumberW'(below_q[c]);
    for (int c = 0; c < LaneChunks; c++) sum += SumW'(votes_q[c]);
  end

  always_comb begin
    totals = earlier;
    if (counts_q) totals = '{seen: earlier.seen | BlockWarps'(1) << number, sum: sum};
    if (restores_sum_q) totals.sum = SumW'(restored_q);
    if (restores_seen_q) totals.seen = BlockWarps'(restored_q);
  end

  assign arrived_twice_o = counts_q && 1'(earlier.seen >> number);

  always_comb begin
    case (completes_q ? reduction_q : NoReduction)
      ReducePopc: result_o = 32'(sum);
      ReduceAnd:  result_o = 32'(!any_vote);
      ReduceOr:   result_o = 32'(any_vote);
      default:    result_o = '0;
    endcase
  end

  always_comb begin
    saved_o = '0;
    if (saves_sum_q) saved_o = named_word_t'{sum: 13'(earlier.sum), default: '0};
    if (saves_seen_q) saved_o = 64'(earlier.seen);
  end

  logic unused;
  assign unused = ^{command_i, word};
endmodule
