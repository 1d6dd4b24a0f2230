// The issue, command and down queues of a unit. It offers the sequencer one step from them, alternating between the SM
// and the down link when both have one, and holds the operands of that step while it executes.
module cbar_inbox (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  logic                 issue_valid_i,
  output logic                 issue_ready_o,
  input  cbar_pkg::operation_t issue_i,
  input  logic                 command_valid_i,
  output logic                 command_ready_o,
  input  cbar_pkg::command_t   command_i,
  input  logic                 down_valid_i,
  output logic                 down_ready_o,
  input  cbar_pkg::slots_t     down_slots_i,
  input  cbar_pkg::down_t      down_i,

  input  logic                 up_room_i,
  input  logic                 mbarrier_room_i,   // In both the mbarrier queue and the memory queue.
  input  logic                 settled_i,         // Those two are empty, and no step is executing.

  output cbar_pkg::step_t      offer_o,           // Its action is DoNothing if no step is eligible.
  output cbar_pkg::step_e      offer_kind_o,
  output cbar_pkg::place_t     offer_place_o,     // Of a launch or load.
  input  logic                 take_i,

  output cbar_pkg::operation_t op_o,              // The last that was taken of each kind.
  output cbar_pkg::command_t   command_o,
  output cbar_pkg::down_t      message_o,
  output logic                 empty_o
);
  cbar_pkg::operation_t op;
  cbar_pkg::command_t   command;
  cbar_pkg::down_t      message;
  cbar_pkg::slots_t     message_slots;
  logic has_op, has_command, has_message, issue_queue_ready;
  logic pop_op, pop_command, pop_message;

  cbar_fifo #(.Width(cbar_pkg::OperationW), .Depth(2)) u_issue_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(issue_queue_ready), .push_i(issue_valid_i && issue_ready_o), .data_i(issue_i),
    .valid_o(has_op), .head_o(op), .pop_i(pop_op)
  );

  cbar_fifo #(.Width(cbar_pkg::CommandW), .Depth(1)) u_command_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(command_ready_o), .push_i(command_valid_i && command_ready_o), .data_i(command_i),
    .valid_o(has_command), .head_o(command), .pop_i(pop_command)
  );

  cbar_fifo #(.Width(cbar_pkg::Slots + cbar_pkg::DownW), .Depth(2)) u_down_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(down_ready_o), .push_i(down_valid_i && down_ready_o), .data_i({down_slots_i, down_i}),
    .valid_o(has_message), .head_o({message_slots, message}), .pop_i(pop_message)
  );

  // A command waits for the operations before it, so those after it must wait outside.
  assign issue_ready_o = issue_queue_ready && !has_command;
  assign empty_o       = !has_op && !has_command && !has_message;

  // The queue's one entry cannot be overwritten before the command has executed, so it needs no copy.
  assign command_o     = command;
  assign offer_place_o = command.place;

  ///////////////////
  // The SM's step //
  ///////////////////

  cbar_pkg::step_t sm_step;
  logic sm_has_room, sm_eligible;

  always_comb begin
    sm_step     = '0;
    sm_has_room = 1'b0;
    if (has_op) begin
      sm_step.slot = op.slot;
      sm_step.warp = op.warp;
      sm_step.id   = cbar_pkg::BarrierW'(op.id);
      if (op.opcode == cbar_pkg::OpCollective)         sm_step.action = cbar_pkg::DoWarpSync;
      else if (op.opcode >= cbar_pkg::OpMbarInit)      sm_step.action = cbar_pkg::DoMbarrierIssue;
      else if (op.opcode == cbar_pkg::OpClusterStatus) sm_step.action = cbar_pkg::DoStatus;
      else if (op.opcode == cbar_pkg::OpClusterTest)   sm_step.action = cbar_pkg::DoTest;
      else if (op.opcode == cbar_pkg::OpWarpSync)      sm_step.action = cbar_pkg::DoWarpSync;
      else if (op.opcode == cbar_pkg::OpExit)          sm_step.action = cbar_pkg::DoExit;
      else                                             sm_step.action = cbar_pkg::DoGather;
      case (op.opcode)
        cbar_pkg::OpExit, cbar_pkg::OpClusterArrive, cbar_pkg::OpGroupSync, cbar_pkg::OpClusterStatus:
                 sm_has_room = up_room_i;
        default: sm_has_room = sm_step.action != cbar_pkg::DoMbarrierIssue || (up_room_i && mbarrier_room_i);
      endcase
    end else if (has_command) begin
      sm_has_room  = up_room_i;
      sm_step.slot = command.slot;
      sm_step.warp = command.warp;
      sm_step.id   = cbar_pkg::BarrierW'(command.item);
      case (command.kind)
        cbar_pkg::CmdLaunch:  sm_step.action = cbar_pkg::DoLaunch;
        cbar_pkg::CmdQuiesce: sm_step.action = cbar_pkg::DoQuiesce;
        cbar_pkg::CmdAbort:   sm_step.action = cbar_pkg::DoAbort;
        cbar_pkg::CmdFree:    sm_step.action = cbar_pkg::DoFree;
        cbar_pkg::CmdSave:    sm_step.action = cbar_pkg::DoSave;
        cbar_pkg::CmdLoad:    sm_step.action = cbar_pkg::DoLoad;
        cbar_pkg::CmdRestore: sm_step.action = cbar_pkg::DoRestore;
        default:              sm_step.action = cbar_pkg::DoResume;
      endcase
      // The one warp that a launch treats specially is the highest, which may lack some lanes.
      if (command.kind == cbar_pkg::CmdLaunch) begin
        sm_step.warp = cbar_pkg::WarpW'(cbar_pkg::highest(64'(command.place.warps)));
      end
    end
  end

  // `drained` waits for the mbarrier queues to empty, which the SM could otherwise put off for ever.
  assign sm_eligible = sm_has_room && !(has_message && message.kind == cbar_pkg::DownDrained);

  ////////////////////////
  // The message's step //
  ////////////////////////

  cbar_pkg::step_t  message_step;
  cbar_pkg::slots_t served_q, unserved, unserved_after;
  logic message_eligible;

  assign unserved       = message_slots & ~served_q;
  assign unserved_after = unserved & (unserved - 1'b1);

  always_comb begin
    message_step     = '0;
    message_eligible = has_message;
    if (has_message) begin
      message_step.slot = cbar_pkg::SlotW'(cbar_pkg::lowest(64'(unserved)));
      case (message.kind)
        cbar_pkg::DownStart:   message_step.action = cbar_pkg::DoStart;
        cbar_pkg::DownRelease: message_step.action = cbar_pkg::DoRelease;
        cbar_pkg::DownAnswer:  message_step.action = cbar_pkg::DoAnswer;
        cbar_pkg::DownRemote:  message_step.action = cbar_pkg::DoRemote;
        cbar_pkg::DownFreeze:  message_step.action = cbar_pkg::DoFreeze;
        default:               message_step.action = cbar_pkg::DoDrained;
      endcase
      if (message.kind == cbar_pkg::DownRemote) message_eligible = mbarrier_room_i;
      if (message.kind == cbar_pkg::DownDrained) message_eligible = settled_i;
    end
  end

  //////////////////
  // Taking turns //
  //////////////////

  logic message_was_last_q, message_wins, take_message, take_sm;

  assign message_wins = message_eligible && !(sm_eligible && message_was_last_q);
  assign offer_o      = message_wins ? message_step : sm_eligible ? sm_step : '0;
  assign offer_kind_o = message_wins ? cbar_pkg::StepMessage : has_op ? cbar_pkg::StepOperation : cbar_pkg::StepCommand;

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

  always_ff @(posedge clk_i) begin
    if (pop_op) op_o <= op;
    if (take_message) message_o <= message;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // A message leaves with its last slot.
    if (rst_ni && has_message) message_has_a_slot: assert (unserved != '0);
  end
`endif
endmodule
