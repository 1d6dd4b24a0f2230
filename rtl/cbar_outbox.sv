// Words the message, if any, that a step sends to the interconnect, and queues it for the up link.
module cbar_outbox (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  logic                 executing_i,
  output logic                 room_o,

  input  cbar_pkg::step_t      step_i,
  input  cbar_pkg::place_t     place_i,
  input  cbar_pkg::operation_t op_i,
  input  cbar_pkg::report_t    report_i,
  input  logic                 phase_i,
  input  logic                 sends_remote_i,
  input  cbar_pkg::slots_t     unsent_i,

  output logic                 up_valid_o,
  input  logic                 up_ready_i,
  output cbar_pkg::up_t        up_o
);
  cbar_pkg::up_t message;
  logic sends;

  always_comb begin
    message         = '0;
    message.cluster = place_i.cluster;
    message.rank    = place_i.rank;
    {message.arrived, message.group_arrived, message.exited} = report_i;
    sends = 1'b1;
    case (step_i.action)
      cbar_pkg::DoLaunch, cbar_pkg::DoResume: begin
        message.kind         = cbar_pkg::UpJoin;
        message.phase        = phase_i;
        message.slot         = step_i.slot;
        message.cluster_size = place_i.cluster_size;
        message.group_size   = place_i.group_size;
      end
      cbar_pkg::DoStatus: begin
        message.kind         = cbar_pkg::UpQuery;
        message.phase        = phase_i;
        message.errand.warp  = op_i.warp;
        message.errand.lanes = op_i.lanes;
      end
      cbar_pkg::DoMbarrierIssue: begin
        message.kind   = cbar_pkg::UpRemote;
        message.target = cbar_pkg::RankW'(op_i.rank);
        message.errand = {op_i.opcode, op_i.warp, op_i.tag, op_i.count, op_i.value, op_i.address, op_i.lanes};
        sends          = sends_remote_i;
      end
      cbar_pkg::DoNotice: begin
        message.kind = cbar_pkg::UpFault;
        sends        = unsent_i[step_i.slot];
      end
      cbar_pkg::DoQuiesce, cbar_pkg::DoAbort: begin
        message.kind = cbar_pkg::UpLeave;
      end
      default: begin
        message.kind = cbar_pkg::UpArrive;
        sends        = report_i != '0;
      end
    endcase
  end

  cbar_fifo #(.Width(cbar_pkg::UpW), .Depth(4)) u_up_queue (
    .clk_i, .rst_ni,
    .reserve_i(executing_i), .ready_o(room_o), .push_i(sends), .data_i(message),
    .valid_o(up_valid_o), .head_o(up_o), .pop_i(up_valid_o && up_ready_i)
  );

  logic unused;
  assign unused = ^{step_i, place_i, op_i};
endmodule
