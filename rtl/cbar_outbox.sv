// Words the message, if any, that a step sends to the interconnect, and queues it for the up link.
module cbar_outbox import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic       clk_i,           // Everything acts on its rising edge.
  input  logic       rst_ni,          // Synchronous, active low.

  input  logic       executing_i,     // A step is executing, and may yet push.
  output logic       room_o,          // Another step may send.

  input  step_t      step_i,          // The step that is executing.
  input  place_t     placement_i,     // Its block's cluster, rank and warps.
  input  operation_t op_i,            // Its operands, if it is an operation.
  input  report_t    report_i,        // What the block reports.
  input  logic       phase_i,         // For a join or a query.
  input  logic       sends_remote_i,  // The operation is for another block's mbarrier.
  input  errand_t    request_i,       // What it asks for.
  input  slots_t     unsent_i,        // Slots with a fault that has yet to be sent.

  output logic       up_valid_o,      // A message for the interconnect.
  input  logic       up_ready_i,      // The link takes it.
  output up_t        up_o             // The message.
);
  up_t  message;
  logic sends;

  always_comb begin
    message = '{kind: UpArrive, cluster: placement_i.cluster, rank: placement_i.rank, arrived: report_i.arrived,
                group_arrived: report_i.group_arrived, exited: report_i.exited, errand: '0, default: '0};
    sends   = 1'b1;
    case (step_i.action)
      DoLaunch, DoResume: begin
        message.kind         = UpJoin;
        message.phase        = phase_i;
        message.slot         = step_i.slot;
        message.cluster_size = placement_i.cluster_size;
        message.group_size   = placement_i.group_size;
      end
      DoStatus: begin
        message.kind         = UpQuery;
        message.phase        = phase_i;
        message.errand.warp  = HasGroups ? op_i.warp : '0;
        message.errand.lanes = HasGroups ? op_i.lanes : '0;
      end
      DoMbarrierIssue: begin
        message.kind   = UpRemote;
        message.target = HasMbarriers ? RankW'(op_i.rank) : '0;
        message.errand = request_i;
        sends          = sends_remote_i;
      end
      DoSendFault: begin
        message.kind = UpFault;
        sends        = unsent_i[step_i.slot];
      end
      DoQuiesce, DoAbort: begin
        message.kind = UpLeave;
      end
      default: sends = report_i != '0;
    endcase
  end

  cbar_fifo #(.Width(UpW), .Depth(QueueDepth), .LatePush(1'b1)) u_up_queue (
    .clk_i, .rst_ni,
    .reserve_i(executing_i), .ready_o(room_o), .push_i(sends), .data_i(message),
    .valid_o(up_valid_o), .head_o(up_o), .pop_i(up_valid_o && up_ready_i)
  );

  logic unused;
  assign unused = ^{step_i, placement_i, op_i};
endmodule
