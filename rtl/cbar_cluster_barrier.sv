// A unit's share of the cluster and group barriers. It combines a block's warps, so that the block reports once a
// round, and keeps each warp's place between its arrive and its wait. It also answers the two queries.
module cbar_cluster_barrier import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic        clk_i,             // Everything acts on its rising edge.
  input  logic        rst_ni,            // Synchronous, active low.

  input  step_t       next_i,            // The step that is being selected, whose rows are read now.
  input  step_t       step_i,            // The step that is executing.
  input  warps_t      warp_i,            // Its warp, as a set.
  input  warps_t      block_i,           // The warps of its slot.
  input  rank_t       rank_i,            // Its block's rank.
  input  logic        occupied_i,        // The slot has a block.
  input  logic        halts_i,           // The step has met a parity error.
  input  lanes_t      op_lanes_i,        // Its lanes, if it is an operation.
  input  command_t    command_i,         // Its operands, if it is a command.
  input  down_t       message_i,         // Its operands, if it is a down message.
  input  warps_t      live_i,            // The block's live warps.
  input  logic        warp_exits_i,      // The step takes the warp's last lanes.
  input  logic        arrives_i,         // All live lanes of the warp have come to a barrier.
  input  logic [4:0]  arrival_opcode_i,  // Which barrier.

  output wake_t       wake_o,            // Whom the step wakes, or zero.
  output report_t     report_o,          // What the step made true or, for a resume, what is true.
  output logic        phase_o,           // For a join or a query.
  output logic        owes_wait_o,       // The warp has arrived and has yet to wait.
  output logic [15:0] rounds_o,          // The rounds that the slot has finished.
  output slots_t      begun_o,           // For each slot, the parity of the cluster rounds that it has begun.
  output warps_t      arrived_o,         // Warps that have arrived in the open round.
  output warps_t      cluster_wait_o,    // Warps that wait at the cluster barrier.
  output warps_t      group_wait_o,      // Warps that wait at the group barrier.
  output logic        parity_error_o,    // A row that the step uses has a flipped bit.
  output word_t       saved_o            // This part's bits of the word that a save asks for.
);
  warps_t owes_wait_q;
  logic does_arrive, does_wait, does_group_sync, launches, resumes, opens, group_opens, restores;
  logic has_arrived, round_is_over, some_arrived;

  assign does_arrive     = arrives_i && arrival_opcode_i == OpClusterArrive;
  assign does_wait       = arrives_i && arrival_opcode_i == OpClusterWait;
  assign does_group_sync = HasGroups && arrives_i && arrival_opcode_i == OpGroupSync;
  assign launches        = step_i.action == DoLaunch;
  assign resumes         = step_i.action == DoResume;
  assign restores        = step_i.action == DoRestore;
  assign opens           = step_i.action == DoRelease && message_i.opened;
  assign group_opens     = HasGroups && step_i.action == DoRelease && message_i.group_ranks[rank_i];

  assign has_arrived   = |(arrived_o & warp_i);
  assign owes_wait_o   = |(owes_wait_q & warp_i);
  assign round_is_over = owes_wait_o && !has_arrived;
  assign some_arrived  = (arrived_o & block_i) != '0;

  ////////////
  // Rounds //
  ////////////

  block_word_t block_word;
  logic [15:0] rounds_d;
  logic clears_rounds, restores_rounds;

  cbar_parity_ram #(.Width(16), .Depth(Slots), .HasParity(HasParity)) u_rounds (
    .clk_i,
    .read_i(next_i.action != DoNothing), .read_row_i(next_i.slot), .read_data_o(rounds_o),
    .in_use_i(occupied_i), .error_o(parity_error_o),
    .write_i(opens || clears_rounds || restores_rounds), .write_row_i(step_i.slot), .write_data_i(rounds_d)
  );

  assign block_word      = command_i.data;
  assign clears_rounds   = launches || step_i.action == DoLoad;
  assign restores_rounds = restores && command_i.part == PartBlock;
  assign rounds_d        = clears_rounds ? '0 : restores_rounds ? block_word.rounds : rounds_o + 1'b1;

  // A warp whose round is over asks about that round, not the open one.
  assign phase_o = !launches && rounds_o[0] != (step_i.action == DoStatus && round_is_over);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || !HasGroups) begin
      begun_o <= '0;
    end else if ((does_arrive || launches || resumes) && !halts_i) begin
      begun_o[step_i.slot] <= phase_o != (does_arrive || some_arrived);
    end
  end

  /////////////
  // Reports //
  /////////////

  warps_t others;
  logic others_arrived, others_group_wait;

  // An arrival and an exit both take the step's warp out of those that the block is waiting for.
  assign others            = resumes ? live_i : live_i & ~warp_i;
  assign others_arrived    = (others & ~arrived_o) == '0;
  assign others_group_wait = (others & ~group_wait_o) == '0;

  assign report_o.arrived       = others_arrived &&
                                  (does_arrive || (some_arrived && (resumes || (warp_exits_i && !has_arrived))));
  assign report_o.group_arrived = HasGroups && others_group_wait &&
                                  (does_group_sync || (others != '0 && (resumes || warp_exits_i)));
  assign report_o.exited        = others == '0 && (resumes || warp_exits_i);

  ///////////
  // Warps //
  ///////////

  function automatic warps_t only_if(input logic holds, input warps_t members);
    return holds ? members : '0;
  endfunction

  warps_t      released;
  flags_word_t flags;  // Those of a `flags` word that is being restored.
  logic frees, passes;

  assign frees    = step_i.action == DoFree;
  assign passes   = does_wait && !has_arrived;
  assign released = cluster_wait_o & only_if(opens, block_i);
  assign flags    = restores && command_i.part == PartFlags ? command_i.data : '0;

  always_comb begin
    wake_o = '0;
    if (HasGroups && step_i.action == DoTest) begin
      wake_o = '{warps: warp_i, lanes: op_lanes_i, result: 32'(round_is_over)};
    end else if (HasGroups && step_i.action == DoAnswer) begin
      wake_o = '{warps: Warps'(1) << message_i.errand.warp, lanes: message_i.errand.lanes, result: message_i.status};
    end else if (step_i.action == DoRelease) begin
      wake_o.warps = released | group_wait_o & only_if(group_opens, block_i);
      wake_o.lanes = '1;
    end else if (does_arrive || passes) begin
      wake_o.warps = warp_i;
      wake_o.lanes = '1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      arrived_o      <= '0;
      owes_wait_q    <= '0;
      cluster_wait_o <= '0;
      group_wait_o   <= '0;
    end else if (step_i.action != DoNothing) begin
      arrived_o      <= arrived_o & ~only_if(frees || opens, block_i) | only_if(does_arrive || flags.arrived, warp_i);
      owes_wait_q    <= owes_wait_q & ~(only_if(frees, block_i) | released | only_if(passes, warp_i)) |
                        only_if(does_arrive || flags.owes_wait, warp_i);
      cluster_wait_o <= cluster_wait_o & ~only_if(frees || opens, block_i) |
                        only_if((does_wait && has_arrived) || flags.cluster_wait, warp_i);
      group_wait_o   <= group_wait_o & ~only_if(frees || group_opens, block_i) |
                        only_if(does_group_sync || flags.group_wait, warp_i);
    end
    if (!HasGroups) group_wait_o <= '0;
  end

  always_comb begin
    case (command_i.part)
      PartBlock: saved_o = block_word_t'{rounds: rounds_o, default: '0};
      PartFlags: saved_o = flags_word_t'{group_wait: |(group_wait_o & warp_i), owes_wait: owes_wait_o,
                                         cluster_wait: |(cluster_wait_o & warp_i), arrived: has_arrived, default: '0};
      default:   saved_o = '0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, step_i, command_i, message_i, block_word, flags};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // A warp that waits is stopped.
      if (arrives_i || warp_exits_i) begin
        sm_holds_cluster_waiters: assert (((cluster_wait_o | group_wait_o) & warp_i) == '0);
      end
      // A warp waits only in a round in which it has arrived, and owes a wait from then on.
      waits_follow_arrivals: assert ((cluster_wait_o & ~arrived_o) == '0 && (arrived_o & ~owes_wait_q) == '0);
      // A round ends only when every live warp has arrived.
      if (opens) release_is_not_early: assert ((live_i & ~arrived_o) == '0);
      // The same holds for a group.
      if (group_opens) group_release_is_not_early: assert ((live_i & ~group_wait_o) == '0);
    end
  end
`endif
endmodule
