// Turns lanes into warps. It checks the operands of a named, cluster or group operation, and collects the lanes that
// come with it until all live lanes have. Then the warp arrives, in the same cycle. A converged warp passes straight
// through and writes nothing.
module cbar_lane_gather import cbar_pkg::*; #(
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
  input  logic       owes_wait_i,     // The warp has arrived at the cluster barrier and has yet to wait.

  output logic       arrives_o,       // All live lanes have come.
  output gather_t    arrival_o,       // What they came with.
  input  logic       refused_i,       // The arrival faults, so the gather stays as it was.

  output exception_t exception_o,     // The step's fault or warning, or zero.
  output follow_up_t follow_up_o,     // What the step leaves to do, or zero.
  output warps_t     gathering_o,     // Warps of which only some lanes have come.
  output logic       parity_error_o,  // A row that the step uses has a flipped bit.
  output word_t      saved_o          // This part's bits of the word that a save asks for.
);
  localparam int MaxCount = BlockWarps * Lanes;

  gather_t      row, gather, gather_d;
  gather_word_t word;
  logic gathering, write;

  cbar_parity_ram #(.Width($bits(gather_t)), .Depth(Warps), .HasParity(HasParity)) u_rows (
    .clk_i,
    .read_i(next_i.action != DoNothing), .read_row_i(next_i.warp), .read_data_o(row),
    .in_use_i(gathering), .error_o(parity_error_o),
    .write_i(write), .write_row_i(step_i.warp), .write_data_i(gather_d)
  );

  assign gathering = |(gathering_o & warp_i);
  assign gather    = gathering ? row : '0;
  assign word      = command_i.data;

  ////////////////////////
  // What the lanes ask //
  ////////////////////////

  barrier_t id;
  tally_t   target;
  logic named, bad_count, other_opcode, divergent;

  assign named  = is_named(op_i.opcode);
  assign id     = named ? step_i.id : '0;
  assign target = named && op_i.has_count ? TallyW'(op_i.count >> LaneW) : '0;

  assign bad_count = op_i.has_count && op_i.count != '0 ?
                     op_i.count > CountW'(MaxCount) || LaneW'(op_i.count) != '0 :
                     op_i.opcode == OpArrive;

  assign other_opcode = op_i.opcode != row.opcode;
  assign divergent    = ((op_i.aligned || row.aligned) && op_i.tag != row.tag) || id != row.id ||
                        (other_opcode && !(named && is_named(row.opcode)));

  always_comb begin
    exception_o = '0;
    if (step_i.action == DoGather) begin
      if (named && op_i.id >= 8'(Barriers)) begin
        exception_o = raise(FaultBadBarrierId);
      end else if (named && bad_count) begin
        exception_o = raise(FaultBadCount);
      end else if (op_i.opcode == OpClusterArrive && owes_wait_i) begin
        exception_o = raise(FaultDoubleArrive);
      end else if (op_i.opcode == OpClusterWait && !owes_wait_i) begin
        exception_o = raise(FaultWaitWithoutArrive);
      end else if (gathering) begin
        if (divergent) begin
          exception_o = raise(FaultDivergentBarrier);
        end else if (target != row.target) begin
          exception_o = raise(FaultCountMismatch);
        end else if (other_opcode && (is_reduction(op_i.opcode) || is_reduction(row.opcode))) begin
          exception_o = raise(FaultMixedReduction);
        end
      end
    end
  end

  ///////////////
  // Gathering //
  ///////////////

  logic joins;

  assign joins     = step_i.action == DoGather && !exception_o.raised;
  assign arrives_o = joins ? (gather.lanes | op_i.lanes) == live_i : step_i.action == DoFollowGather;

  always_comb begin
    arrival_o = gather;
    if (step_i.action == DoGather) begin
      arrival_o.opcode  = op_i.opcode == OpArrive && gathering && row.opcode != OpArrive ? OpSync : op_i.opcode;
      arrival_o.id      = id;
      arrival_o.target  = target;
      arrival_o.aligned = op_i.aligned;
      arrival_o.tag     = op_i.tag;
      arrival_o.lanes   = gather.lanes | op_i.lanes;
      if (is_reduction(op_i.opcode)) arrival_o.votes = gather.votes | op_i.mask & op_i.lanes;
    end
  end

  always_comb begin
    gather_d = arrival_o;
    write    = joins && !arrives_o;
    if (gathering) begin
      gather_d.aligned = row.aligned;
      gather_d.tag     = row.tag;
    end
    if (step_i.action == DoRestore) begin
      write = 1'b1;
      case (command_i.part)
        PartGathered: gather_d.lanes = Lanes'(command_i.data);
        PartVotes:    gather_d.votes = Lanes'(command_i.data);
        PartGather: begin
          gather_d.opcode  = 5'(word.opcode);
          gather_d.id      = BarrierW'(word.id);
          gather_d.target  = TallyW'(word.target);
          gather_d.aligned = word.aligned[0];
          gather_d.tag     = TagW'(word.tag);
        end
        default: write = 1'b0;
      endcase
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) gathering_o <= '0;
    else if (step_i.action == DoFree) gathering_o <= gathering_o & ~block_i;
    else if (write) gathering_o <= gathering_o | warp_i;
    else if (arrives_o && !refused_i) gathering_o <= gathering_o & ~warp_i;
  end

  // An exit can leave the gathered lanes as the only live ones.
  assign follow_up_o = step_i.action == DoExit && gathering && (row.lanes | op_i.lanes) == live_i ?
                       follow_up_t'{action: DoFollowGather, id: row.id} : '0;

  always_comb begin
    case (command_i.part)
      PartGathered: saved_o = 64'(gather.lanes);
      PartVotes:    saved_o = 64'(gather.votes);
      PartGather:   saved_o = gather_word_t'{tag: 32'(gather.tag), aligned: 8'(gather.aligned), id: 8'(gather.id),
                                             target: 8'(gather.target), opcode: 8'(gather.opcode)};
      default:      saved_o = '0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, step_i, op_i, command_i, word};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // Gathered lanes are stopped, so they neither come again nor exit.
      if (joins || step_i.action == DoExit) begin
        sm_holds_gathered_lanes: assert ((op_i.lanes & gather.lanes) == '0);
      end
      // A warp arrives with exactly its live lanes.
      if (arrives_o) arrives_whole: assert (arrival_o.lanes == live_i && live_i != '0);
    end
  end
`endif
endmodule
