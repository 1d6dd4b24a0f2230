// The issue, command and down queues of a unit. It offers the sequencer one step from them, alternating between the SM
// and the down link when both have one, and holds the operands of that step while it executes.
module cbar_inbox import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic       clk_i,              // Everything acts on its rising edge.
  input  logic       rst_ni,             // Synchronous, active low.

  input  logic       issue_valid_i,      // A warp offers an operation.
  output logic       issue_ready_o,      // The issue queue can take it.
  input  operation_t issue_i,            // The operation.
  input  logic       command_valid_i,    // The dispatcher offers a command.
  output logic       command_ready_o,    // The command queue can take it.
  input  command_t   command_i,          // The command.
  input  logic       down_valid_i,       // A message from the interconnect.
  output logic       down_ready_o,       // The down queue can take it.
  input  slots_t     down_slots_i,       // The slots that it is for.
  input  down_t      down_i,             // The message.

  input  logic       up_room_i,          // The up queue has room.
  input  logic       mbarrier_room_i,    // So have the mbarrier queue and the memory queue.
  input  logic       settled_i,          // Those two are empty, and no step is executing.

  output step_t      offer_o,            // Its action is DoNothing if no step is eligible.
  output step_e      offer_kind_o,       // Which queue it comes from.
  output place_t     offer_placement_o,  // Its placement, if it is a launch or a load.
  input  logic       take_i,             // The sequencer selects it.

  output operation_t op_o,               // The operands of an operation that is executing.
  output command_t   command_o,          // Of a command.
  output down_t      message_o,          // Of a down message.
  output logic       empty_o             // All three queues are empty.
);
  operation_t op;
  command_t   command;
  down_t      down, message, last_message;
  slots_t     message_slots, last_slots;
  logic has_op, has_command, has_message, issue_queue_ready;
  logic pop_op, pop_command, pop_message;

  cbar_fifo #(.Width(OperationW), .Depth(2)) u_issue_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(issue_queue_ready), .push_i(issue_valid_i && issue_ready_o), .data_i(issue_i),
    .valid_o(has_op), .head_o(op), .pop_i(pop_op)
  );

  // The longest paths start here, so it is a copy. It counts only in the cycle after a pop, and needs no enable.
  always_ff @(posedge clk_i) op_o <= op;

  cbar_fifo #(.Width(CommandW), .Depth(1)) u_command_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(command_ready_o), .push_i(command_valid_i && command_ready_o), .data_i(command_i),
    .valid_o(has_command), .head_o(command), .pop_i(pop_command)
  );

  // An answer and a release have no use for most of `errand`, so their own fields are queued there.
  always_comb begin
    down             = down_i;
    down.status      = '0;
    down.group_ranks = '0;
    if (down_i.kind == DownAnswer) {down.errand.count[7:0], down.errand.value} = down_i.status;
    if (down_i.kind == DownRelease) down.errand.tag[Ranks-1:0] = down_i.group_ranks;
  end

  cbar_operand_queue #(.Width(Slots + DownW)) u_down_queue (
    .clk_i, .rst_ni,
    .ready_o(down_ready_o), .push_i(down_valid_i && down_ready_o), .data_i({down_slots_i, down}),
    .valid_o(has_message), .head_o({message_slots, message}), .pop_i(pop_message),
    .last_o({last_slots, last_message})
  );

  always_comb begin
    message_o             = last_message;
    message_o.status      = {last_message.errand.count[7:0], last_message.errand.value};
    message_o.group_ranks = last_message.errand.tag[Ranks-1:0];
  end

  // A command waits for the operations before it, so those after it must wait outside.
  assign issue_ready_o = issue_queue_ready && !has_command;
  assign empty_o       = !has_op && !has_command && !has_message;

  // The queue's one entry cannot be overwritten before the command has executed, so it needs no copy.
  // Without contexts it names a part that does not exist, which lets synthesis remove all that saves and restores.
  always_comb begin
    command_o = command;
    if (!HasContexts) command_o.part = part_e'('1);
  end

  assign offer_placement_o = command.place;

  ///////////////////
  // The SM's step //
  ///////////////////

  step_t sm_step;
  logic sm_has_room, sm_eligible, is_built_in;

  assign is_built_in = (HasMbarriers || !is_mbarrier(op.opcode)) && (HasWarpSync || !is_warp_sync(op.opcode)) &&
                       (HasGroups || !needs_groups(op.opcode));

  always_comb begin
    sm_step     = '0;
    sm_has_room = 1'b0;
    if (has_op) begin
      sm_step.slot = op.slot;
      sm_step.warp = op.warp;
      sm_step.id   = BarrierW'(op.id);
      if (!is_built_in)                      sm_step.action = DoRefuse;
      else if (is_warp_sync(op.opcode))      sm_step.action = DoWarpSync;
      else if (is_mbarrier(op.opcode))       sm_step.action = DoMbarrierIssue;
      else if (gathers_lanes(op.opcode))     sm_step.action = DoGather;
      else if (is_exit(op.opcode))           sm_step.action = DoExit;
      else if (op.opcode == OpClusterStatus) sm_step.action = DoStatus;
      else                                   sm_step.action = DoTest;
      sm_has_room = (up_room_i || !may_send(op.opcode)) && (mbarrier_room_i || !is_mbarrier(op.opcode));
    end else if (has_command) begin
      sm_has_room  = up_room_i;
      sm_step.slot = command.slot;
      sm_step.warp = command.warp;
      sm_step.id   = BarrierW'(command.item);
      case (command.kind)
        CmdLaunch:  sm_step.action = DoLaunch;
        CmdQuiesce: sm_step.action = DoQuiesce;
        CmdAbort:   sm_step.action = DoAbort;
        CmdFree:    sm_step.action = DoFree;
        CmdSave:    sm_step.action = DoSave;
        CmdLoad:    sm_step.action = DoLoad;
        CmdRestore: sm_step.action = DoRestore;
        default:    sm_step.action = DoResume;
      endcase
      if (!HasContexts && needs_contexts(command.kind)) sm_step.action = DoRefuseCommand;
      // The one warp that a launch treats specially is the highest, which may lack some lanes.
      if (command.kind == CmdLaunch) begin
        sm_step.warp = WarpW'(highest(64'(command.place.warps)));
      end
    end
  end

  // `drained` waits for the mbarrier queues to empty, which the SM could otherwise put off for ever.
  assign sm_eligible = sm_has_room && !(has_message && message.kind == DownDrained);

  ////////////////////////
  // The message's step //
  ////////////////////////

  step_t  message_step;
  slots_t served_q, unserved, unserved_after;
  logic   message_eligible;

  assign unserved       = message_slots & ~served_q;
  assign unserved_after = unserved & (unserved - 1'b1);

  always_comb begin
    message_step     = '0;
    message_eligible = has_message;
    if (has_message) begin
      message_step.slot = SlotW'(lowest(64'(unserved)));
      case (message.kind)
        DownStart:   message_step.action = DoStart;
        DownRelease: message_step.action = DoRelease;
        DownAnswer:  message_step.action = DoAnswer;
        DownRemote:  message_step.action = DoRemote;
        DownFreeze:  message_step.action = DoFreeze;
        default:     message_step.action = DoDrained;
      endcase
      if (message.kind == DownRemote) message_eligible = mbarrier_room_i;
      if (message.kind == DownDrained) message_eligible = settled_i;
    end
  end

  //////////////////
  // Taking turns //
  //////////////////

  logic message_was_last_q, message_wins, take_message, take_sm;

  assign message_wins = message_eligible && !(sm_eligible && message_was_last_q);
  assign offer_o      = message_wins ? message_step : sm_eligible ? sm_step : '0;
  assign offer_kind_o = message_wins ? StepMessage : has_op ? StepOperation : StepCommand;

  assign take_message = take_i && message_wins;
  assign take_sm      = take_i && sm_eligible && !message_wins;
  assign pop_message  = take_message && unserved_after == '0;
  assign pop_op       = take_sm && has_op;
  assign pop_command  = take_sm && !has_op;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      message_was_last_q <= 1'b0;
      served_q           <= '0;
    end else if (take_message) begin
      message_was_last_q <= 1'b1;
      served_q           <= pop_message ? '0 : message_slots & ~unserved_after;
    end else if (take_sm) begin
      message_was_last_q <= 1'b0;
    end
  end

  logic unused;
  assign unused = ^{message, last_slots};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // A message leaves with its last slot.
    if (rst_ni && has_message) message_has_a_slot: assert (unserved != '0);
  end
`endif
endmodule
