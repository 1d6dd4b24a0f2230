// Masked warp sync. Each waiting lane keeps the mask and kind that it came with, so several masks can be pending in a
// warp and they can overlap. A step compares one mask with all of them. After an exit, one follow-up for each pending
// mask finds those that the exit has satisfied.
module cbar_warp_sync import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic       clk_i,           // Everything acts on its rising edge.
  input  logic       rst_ni,          // Synchronous, active low.

  input  step_t      next_i,          // The step that is being selected, whose rows are read now.
  input  step_t      step_i,          // The step that is executing.
  input  warps_t     warp_i,          // Its warp, as a set.
  input  warps_t     block_i,         // The warps of its slot.
  input  operation_t op_i,            // Its operands, if it is an operation.
  input  command_t   command_i,       // Its operands, if it is a command.
  input  lanes_t     live_i,          // The warp's live lanes, before the step.

  output wake_t      wake_o,          // Whom the step wakes, or zero.
  output exception_t exception_o,     // The step's fault or warning, or zero.
  output follow_up_t follow_up_o,     // What the step leaves to do, or zero.
  output warps_t     syncing_o,       // Warps with lanes that wait.
  output logic       parity_error_o,  // A row that the step uses has a flipped bit.
  output word_t      saved_o          // This part's bits of the word that a save asks for.
);
  lanes_t           lanes_row, waiting, waiting_d, lane_mask, follow_mask_q, mask, peers, waiting_peers;
  lanes_t           takers;
  logic [LaneW-1:0] lane;
  logic [KindW-1:0] lane_kind, follow_kind_q, kind;
  logic syncing, issues, follows, exits, restores_mask, restores_kind, write_lanes, write_mask, full;
  logic lanes_error, masks_error;

  cbar_parity_ram #(.Width(Lanes), .Depth(Warps), .HasParity(HasParity)) u_lanes (
    .clk_i,
    .read_i(next_i.action != DoNothing), .read_row_i(next_i.warp), .read_data_o(lanes_row),
    .in_use_i(syncing), .error_o(lanes_error),
    .write_i(write_lanes), .write_row_i(step_i.warp), .write_data_i(waiting_d)
  );

  cbar_sync_masks #(`CBAR_CONFIG) u_masks (
    .clk_i,
    .read_i(next_i.action inside {DoWarpSync, DoExit, DoSave, DoRestore}), .read_warp_i(next_i.warp),
    .warp_i(step_i.warp), .syncing_i(syncing), .waiting_i(lanes_row),
    .compare_i(issues || follows || restores_mask), .mask_i(mask), .kind_i(kind), .peers_o(waiting_peers),
    .full_o(full), .write_kind_i(write_mask || restores_kind), .write_mask_i(write_mask), .takers_i(takers),
    .lane_i(lane), .lane_mask_o(lane_mask), .lane_kind_o(lane_kind), .parity_error_o(masks_error)
  );

  assign syncing        = |(syncing_o & warp_i);
  assign waiting        = syncing ? lanes_row : '0;
  assign parity_error_o = lanes_error || masks_error;

  assign issues        = step_i.action == DoWarpSync;
  assign follows       = step_i.action == DoFollowSync;
  assign exits         = step_i.action == DoExit;
  assign restores_mask = step_i.action == DoRestore && command_i.part == PartSyncMask;
  assign restores_kind = step_i.action == DoRestore && command_i.part == PartSyncKind;

  //////////////////////////////
  // The lanes under one mask //
  //////////////////////////////

  logic bad_kind, bad_mask, converged, covered, follows_q, restores_q;

  // The comparison is long, so its operand is chosen by flip-flops of its own.
  always_ff @(posedge clk_i) begin
    follows_q  <= next_i.action == DoFollowSync;
    restores_q <= HasContexts && next_i.action == DoRestore;
  end

  assign mask = follows_q ? follow_mask_q : restores_q ? Lanes'(command_i.data) : op_i.mask;

  always_comb begin
    if (follows) kind = follow_kind_q;
    else if (restores_kind) kind = KindW'(command_i.data);
    else kind = issues && op_i.opcode == OpCollective ? op_i.id[KindW-1:0] : '0;
  end

  assign bad_kind  = issues && op_i.opcode == OpCollective && op_i.id[7:KindW] != '0;
  assign bad_mask  = issues && (op_i.lanes & ~op_i.mask) != '0;
  assign converged = (op_i.mask & live_i & ~op_i.lanes) == '0;
  assign peers     = issues ? waiting_peers | op_i.lanes : waiting_peers;
  assign covered   = (issues || follows) && !bad_kind && !bad_mask && (mask & live_i & ~peers) == '0;
  assign wake_o    = covered ? wake_t'{warps: warp_i, lanes: peers, result: '0} : '0;

  always_comb begin
    if (bad_kind) exception_o = raise(FaultBadBarrierId);
    else if (bad_mask || (issues && full && !converged)) exception_o = raise(FaultBadMask);
    else exception_o = '0;
  end

  ///////////////
  // New state //
  ///////////////

  logic waits;

  // A lane's mask counts only while it waits, so it is written before that is known. A restored lane waits from when
  // its mask comes, so the `syncing` word is not needed.
  assign takers      = issues ? op_i.lanes : Lanes'(1) << LaneW'(command_i.item);
  assign write_mask  = (issues && !converged) || restores_mask;
  assign waits       = (issues && !exception_o.raised && !covered) || restores_mask;
  assign write_lanes = waits || covered;
  assign waiting_d   = covered ? waiting & ~peers : waiting | takers;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) syncing_o <= '0;
    else if (step_i.action == DoFree) syncing_o <= syncing_o & ~block_i;
    else if (waits) syncing_o <= syncing_o | warp_i;
    else if (covered && (waiting & ~peers) == '0) syncing_o <= syncing_o & ~warp_i;
  end

  ////////////////
  // Follow-ups //
  ////////////////

  lanes_t unchecked_q, unchecked_d;  // Waiting lanes that no follow-up has looked at since the exit.

  assign unchecked_d = exits ? waiting : follows ? unchecked_q & ~peers : '0;
  assign follow_up_o = unchecked_d != '0 ? follow_up_t'{action: DoFollowSync, id: '0} : '0;
  assign lane        = step_i.action == DoSave ? LaneW'(command_i.item) : LaneW'(lowest(64'(unchecked_q)));

  // Nothing executes while a follow-up is selected, so the exit's row still stands, and its mask is fetched then.
  always_ff @(posedge clk_i) begin
    if (follows || exits) unchecked_q <= unchecked_d;
    if (next_i.action == DoFollowSync) begin
      follow_mask_q <= lane_mask;
      follow_kind_q <= lane_kind;
    end
  end

  always_comb begin
    case (command_i.part)
      PartSyncing:  saved_o = 64'(waiting);
      PartSyncMask: saved_o = waiting[lane] ? 64'(lane_mask) : '0;
      PartSyncKind: saved_o = waiting[lane] ? 64'(lane_kind) : '0;
      default:      saved_o = '0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, step_i, op_i, command_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // Waiting lanes are stopped, so they neither come again nor exit.
      if (issues || step_i.action == DoExit) sm_holds_syncing_lanes: assert ((op_i.lanes & waiting) == '0);
      // Each follow-up disposes of its own lane at least, so they come to an end.
      if (follows) follow_ups_progress: assert (peers[lane]);
      // The context comes from hardware that allows no more masks than this.
      if (restores_mask) sm_restores_masks_that_fit: assert (!full);
    end
  end
`endif
endmodule
