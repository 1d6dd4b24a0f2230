// Turns lanes into warps. It checks the operands of a named, cluster or group operation, and collects the lanes that
// come with it until all live lanes have. Then the warp arrives, in the same cycle. A converged warp passes straight
// through and writes nothing.
module cbar_lane_gather (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  cbar_pkg::step_t      next_i,
  input  cbar_pkg::step_t      step_i,
  input  cbar_pkg::warps_t     warp_i,
  input  cbar_pkg::warps_t     block_i,
  input  cbar_pkg::operation_t op_i,
  input  cbar_pkg::command_t   command_i,
  input  cbar_pkg::lanes_t     live_i,
  input  logic                 owes_wait_i,  // The warp has arrived at the cluster barrier and has yet to wait.

  output logic                 arrives_o,
  output cbar_pkg::gather_t    arrival_o,
  input  logic                 refused_i,    // The arrival faults, so the gather stays as it was.

  output cbar_pkg::verdict_t   verdict_o,
  output cbar_pkg::follow_up_t follow_up_o,
  output cbar_pkg::warps_t     gathering_o,
  output cbar_pkg::word_t      saved_o
);
  localparam int MaxCount = cbar_pkg::BlockWarps * cbar_pkg::Lanes;

  cbar_pkg::gather_t row, gather, gather_d;
  cbar_pkg::word_t   word;
  logic gathering, write;

  cbar_ram #(.Width($bits(row)), .Depth(cbar_pkg::Warps)) u_rows (
    .clk_i,
    .read_i(next_i.action != cbar_pkg::DoNothing), .read_row_i(next_i.warp), .read_data_o(row),
    .write_i(write), .write_row_i(step_i.warp), .write_data_i(gather_d)
  );

  assign gathering = gathering_o[step_i.warp];
  assign gather    = gathering ? row : '0;
  assign word      = command_i.data;

  ////////////////////////
  // What the lanes ask //
  ////////////////////////

  cbar_pkg::barrier_t id;
  cbar_pkg::tally_t   target;
  logic named, bad_count, other_opcode, divergent;

  assign named  = cbar_pkg::is_named(op_i.opcode);
  assign id     = named ? step_i.id : '0;
  assign target = named && op_i.has_count ? cbar_pkg::TallyW'(op_i.count >> cbar_pkg::LaneW) : '0;

  assign bad_count = op_i.has_count && op_i.count != '0 ?
                     op_i.count > cbar_pkg::CountW'(MaxCount) || cbar_pkg::LaneW'(op_i.count) != '0 :
                     op_i.opcode == cbar_pkg::OpArrive;

  assign other_opcode = op_i.opcode != row.opcode;
  assign divergent    = ((op_i.aligned || row.aligned) && op_i.tag != row.tag) || id != row.id ||
                        (other_opcode && !(named && cbar_pkg::is_named(row.opcode)));

  always_comb begin
    verdict_o = '0;
    if (step_i.action == cbar_pkg::DoGather) begin
      if (named && op_i.id >= 8'(cbar_pkg::Barriers)) begin
        verdict_o = {1'b1, cbar_pkg::FaultBadBarrierId};
      end else if (named && bad_count) begin
        verdict_o = {1'b1, cbar_pkg::FaultBadCount};
      end else if (op_i.opcode == cbar_pkg::OpClusterArrive && owes_wait_i) begin
        verdict_o = {1'b1, cbar_pkg::FaultDoubleArrive};
      end else if (op_i.opcode == cbar_pkg::OpClusterWait && !owes_wait_i) begin
        verdict_o = {1'b1, cbar_pkg::FaultWaitWithoutArrive};
      end else if (gathering) begin
        if (divergent) begin
          verdict_o = {1'b1, cbar_pkg::FaultDivergentBarrier};
        end else if (target != row.target) begin
          verdict_o = {1'b1, cbar_pkg::FaultCountMismatch};
        end else if (other_opcode && (cbar_pkg::is_reduction(op_i.opcode) || cbar_pkg::is_reduction(row.opcode))) begin
          verdict_o = {1'b1, cbar_pkg::FaultMixedReduction};
        end
      end
    end
  end

  ///////////////
  // Gathering //
  ///////////////

  logic joins;

  assign joins     = step_i.action == cbar_pkg::DoGather && !verdict_o.raised;
  assign arrives_o = joins ? (gather.lanes | op_i.lanes) == live_i : step_i.action == cbar_pkg::DoFollowGather;

  always_comb begin
    arrival_o = gather;
    if (step_i.action == cbar_pkg::DoGather) begin
      arrival_o.opcode  = gathering && other_opcode ? cbar_pkg::OpSync : op_i.opcode;
      arrival_o.id      = id;
      arrival_o.target  = target;
      arrival_o.aligned = op_i.aligned;
      arrival_o.tag     = op_i.tag;
      arrival_o.lanes   = gather.lanes | op_i.lanes;
      if (cbar_pkg::is_reduction(op_i.opcode)) arrival_o.votes = gather.votes | op_i.mask & op_i.lanes;
    end
  end

  always_comb begin
    gather_d = arrival_o;
    write    = joins && !arrives_o;
    if (gathering) begin
      gather_d.aligned = row.aligned;
      gather_d.tag     = row.tag;
    end
    if (step_i.action == cbar_pkg::DoRestore) begin
      write = 1'b1;
      case (command_i.part)
        cbar_pkg::PartGathered: gather_d.lanes = cbar_pkg::Lanes'(word);
        cbar_pkg::PartVotes:    gather_d.votes = cbar_pkg::Lanes'(word);
        cbar_pkg::PartGather: begin
          gather_d.opcode  = word[4:0];
          gather_d.id      = word[8+:cbar_pkg::BarrierW];
          gather_d.target  = word[16+:cbar_pkg::TallyW];
          gather_d.aligned = word[24];
          gather_d.tag     = word[55:32];
        end
        default: write = 1'b0;
      endcase
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) gathering_o <= '0;
    else if (step_i.action == cbar_pkg::DoFree) gathering_o <= gathering_o & ~block_i;
    else if (write) gathering_o <= gathering_o | warp_i;
    else if (arrives_o && !refused_i) gathering_o <= gathering_o & ~warp_i;
  end

  // An exit can leave the gathered lanes as the only live ones.
  assign follow_up_o = step_i.action == cbar_pkg::DoExit && gathering && (row.lanes | op_i.lanes) == live_i ?
                       {cbar_pkg::DoFollowGather, row.id} : '0;

  always_comb begin
    case (command_i.part)
      cbar_pkg::PartGathered: saved_o = 64'(gather.lanes);
      cbar_pkg::PartVotes:    saved_o = 64'(gather.votes);
      cbar_pkg::PartGather:   saved_o = {32'(gather.tag), 8'(gather.aligned), 8'(gather.target), 8'(gather.id),
                                         8'(gather.opcode)};
      default:                saved_o = '0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, step_i, op_i, command_i, word};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // Gathered lanes are stopped, so they neither come again nor exit.
      if (joins || step_i.action == cbar_pkg::DoExit) begin
        sm_holds_gathered_lanes: assert ((op_i.lanes & gather.lanes) == '0);
      end
      // A warp arrives with exactly its live lanes.
      if (arrives_o) arrives_whole: assert (arrival_o.lanes == live_i && live_i != '0);
    end
  end
`endif
endmodule
