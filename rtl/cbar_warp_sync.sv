// Masked warp sync. Each waiting lane keeps the mask and kind that it came with, so any number of masks can be pending
// in a warp and they can overlap.
// A step compares one mask with all of them. After an exit, one follow-up for each pending mask
// finds those that the exit has satisfied.
module cbar_warp_sync import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic       clk_i,        // Everything acts on its rising edge.
  input  logic       rst_ni,       // Synchronous, active low.

  input  step_t      next_i,       // The step that is being selected, whose rows are read now.
  input  step_t      step_i,       // The step that is executing.
  input  warps_t     warp_i,       // Its warp, as a set.
  input  warps_t     block_i,      // The warps of its slot.
  input  operation_t op_i,         // Its operands, if it is an operation.
  input  command_t   command_i,    // Its operands, if it is a command.
  input  lanes_t     live_i,       // The warp's live lanes, before the step.

  output wake_t      wake_o,       // Whom the step wakes, or zero.
  output exception_t exception_o,  // The step's fault or warning, or zero.
  output follow_up_t follow_up_o,  // What the step leaves to do, or zero.
  output warps_t     syncing_o,    // Warps with lanes that wait.
  output word_t      saved_o       // This part's bits of the word that a save asks for.
);
  lanes_t                 lanes_row, waiting, waiting_d;
  logic [Lanes*Lanes-1:0] masks, masks_d;
  logic [Lanes*KindW-1:0] kinds, kinds_d;
  logic write_lanes, write_masks, read_masks;

  cbar_ram #(.Width(Lanes), .Depth(Warps)) u_lanes (
    .clk_i,
    .read_i(next_i.action != DoNothing), .read_row_i(next_i.warp), .read_data_o(lanes_row),
    .write_i(write_lanes), .write_row_i(step_i.warp), .write_data_i(waiting_d)
  );

  cbar_ram #(.Width(Lanes * Lanes), .Depth(Warps)) u_masks (
    .clk_i,
    .read_i(read_masks), .read_row_i(next_i.warp), .read_data_o(masks),
    .write_i(write_masks), .write_row_i(step_i.warp), .write_data_i(masks_d)
  );

  cbar_ram #(.Width(Lanes * KindW), .Depth(Warps)) u_kinds (
    .clk_i,
    .read_i(read_masks), .read_row_i(next_i.warp), .read_data_o(kinds),
    .write_i(write_masks), .write_row_i(step_i.warp), .write_data_i(kinds_d)
  );

  assign read_masks = next_i.action == DoWarpSync || next_i.action == DoFollowSync ||
                      is_command(next_i.action);
  assign waiting    = syncing_o[step_i.warp] ? lanes_row : '0;

  //////////////////////////////
  // The lanes under one mask //
  //////////////////////////////

  lanes_t           unchecked_q;  // Waiting lanes that no follow-up has looked at since the exit.
  lanes_t           lane_mask, mask, peers;
  logic [LaneW-1:0] lane, unchecked_lane_q;
  logic [KindW-1:0] op_kind, lane_kind, kind;
  logic issues, follows, bad_kind, bad_mask, covered;

  assign issues    = step_i.action == DoWarpSync;
  assign follows   = step_i.action == DoFollowSync;
  assign lane      = follows ? unchecked_lane_q : LaneW'(command_i.item);
  assign lane_mask = masks[lane*Lanes+:Lanes];
  assign mask      = follows ? lane_mask : op_i.mask;
  assign op_kind   = op_i.opcode == OpCollective ? op_i.id[KindW-1:0] : '0;
  assign lane_kind = kinds[lane*KindW+:KindW];
  assign kind      = follows ? lane_kind : op_kind;

  always_comb begin
    peers = '0;
    if ((issues || follows) && syncing_o[step_i.warp]) begin
      for (int l = 0; l < Lanes; l++) begin
        peers[l] = lanes_row[l] && masks[l*Lanes+:Lanes] == mask && kinds[l*KindW+:KindW] == kind;
      end
    end
    if (issues) peers |= op_i.lanes;
  end

  assign bad_kind  = issues && op_i.opcode == OpCollective && op_i.id[7:KindW] != '0;
  assign bad_mask  = issues && (op_i.lanes & ~op_i.mask) != '0;
  assign covered   = (issues || follows) && !exception_o.raised && (mask & live_i & ~peers) == '0;
  assign exception_o = bad_kind ? raise(FaultBadBarrierId) : bad_mask ? raise(FaultBadMask) : '0;
  assign wake_o    = covered ? wake_t'{warps: warp_i, lanes: peers, result: '0} : '0;

  ///////////////
  // New state //
  ///////////////

  lanes_t restored, unchecked_d, mask_takers;
  logic waits, restores_lanes, restores_mask, restores_kind;

  assign restored       = Lanes'(command_i.data);
  assign restores_lanes = step_i.action == DoRestore && command_i.part == PartSyncing;
  assign restores_mask  = step_i.action == DoRestore && command_i.part == PartSyncMask;
  assign restores_kind  = step_i.action == DoRestore && command_i.part == PartSyncKind;
  assign waits          = issues && !exception_o.raised && !covered;

  assign write_lanes = waits || covered || restores_lanes;
  assign waiting_d   = restores_lanes ? restored : covered ? waiting & ~peers : waiting | op_i.lanes;
  assign write_masks = waits || restores_mask || restores_kind;
  assign mask_takers = waits ? op_i.lanes : Lanes'(1) << lane;

  always_comb begin
    masks_d = masks;
    kinds_d = kinds;
    if (write_masks) begin
      for (int l = 0; l < Lanes; l++) begin
        if (mask_takers[l] && !restores_kind) masks_d[l*Lanes+:Lanes] = restores_mask ? restored : op_i.mask;
        if (mask_takers[l]) kinds_d[l*KindW+:KindW] = waits ? op_kind : restores_kind ? KindW'(command_i.data) : '0;
      end
    end
  end

  assign unchecked_d = step_i.action == DoExit ? waiting : follows ? unchecked_q & ~peers : '0;
  assign follow_up_o = unchecked_d != '0 ? follow_up_t'{action: DoFollowSync, id: '0} : '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) syncing_o <= '0;
    else if (step_i.action == DoFree) syncing_o <= syncing_o & ~block_i;
    else if (write_lanes) syncing_o <= waiting_d != '0 ? syncing_o | warp_i : syncing_o & ~warp_i;
  end

  always_ff @(posedge clk_i) begin
    if (next_i.action == DoFollowSync) begin
      unchecked_lane_q <= LaneW'(lowest(64'(unchecked_q)));
    end
    if (follows || step_i.action == DoExit) unchecked_q <= unchecked_d;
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
    end
  end
`endif
endmodule
