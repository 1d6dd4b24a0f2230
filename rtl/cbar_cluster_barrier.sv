// A unit's share of the cluster and group barriers. It combines a block's warps, so that the block reports once a
// round, and keeps each warp's place between its arrive and its wait. It also answers the two queries.
module cbar_cluster_barrier (
  input  logic               clk_i,
  input  logic               rst_ni,

  input  cbar_pkg::step_t    next_i,
  input  cbar_pkg::step_t    step_i,
  input  cbar_pkg::warps_t   warp_i,
  input  cbar_pkg::warps_t   block_i,
  input  cbar_pkg::rank_t    rank_i,
  input  cbar_pkg::lanes_t   op_lanes_i,
  input  cbar_pkg::command_t command_i,
  input  cbar_pkg::down_t    message_i,
  input  cbar_pkg::warps_t   live_i,            // The block's live warps.
  input  logic               warp_exits_i,
  input  logic               arrives_i,
  input  logic [4:0]         arrival_opcode_i,

  output cbar_pkg::wake_t    wake_o,
  output cbar_pkg::report_t  report_o,          // What the step made true or, for a resume, what is true.
  output logic               phase_o,           // For a join or a query.
  output logic               owes_wait_o,       // Of the step's warp.
  output logic [15:0]        rounds_o,          // Of the step's slot.
  output cbar_pkg::slots_t   begun_o,
  output cbar_pkg::warps_t   arrived_o,         // In the round that is open.
  output cbar_pkg::warps_t   cluster_wait_o,
  output cbar_pkg::warps_t   group_wait_o,
  output cbar_pkg::word_t    saved_o
);
  cbar_pkg::warps_t owes_wait_q;
  cbar_pkg::ranks_t group_ranks;
  cbar_pkg::word_t  word;
  logic does_arrive, does_wait, does_group_sync, launches, resumes, opens, group_opens, restores;
  logic has_arrived, round_is_over, some_arrived;

  assign word            = command_i.data;
  assign group_ranks     = message_i.group_ranks;
  assign does_arrive     = arrives_i && arrival_opcode_i == cbar_pkg::OpClusterArrive;
  assign does_wait       = arrives_i && arrival_opcode_i == cbar_pkg::OpClusterWait;
  assign does_group_sync = arrives_i && arrival_opcode_i == cbar_pkg::OpGroupSync;
  assign launches        = step_i.action == cbar_pkg::DoLaunch;
  assign resumes         = step_i.action == cbar_pkg::DoResume;
  assign restores        = step_i.action == cbar_pkg::DoRestore;
  assign opens           = step_i.action == cbar_pkg::DoRelease && message_i.opened;
  assign group_opens     = step_i.action == cbar_pkg::DoRelease && group_ranks[rank_i];

  assign has_arrived   = arrived_o[step_i.warp];
  assign owes_wait_o   = owes_wait_q[step_i.warp];
  assign round_is_over = owes_wait_o && !has_arrived;
  assign some_arrived  = (arrived_o & block_i) != '0;

  ////////////
  // Rounds //
  ////////////

  logic [15:0] rounds_d;
  logic clears_rounds, restores_rounds;

  cbar_ram #(.Width(16), .Depth(cbar_pkg::Slots)) u_rounds (
    .clk_i,
    .read_i(next_i.action != cbar_pkg::DoNothing), .read_row_i(next_i.slot), .read_data_o(rounds_o),
    .write_i(opens || clears_rounds || restores_rounds), .write_row_i(step_i.slot), .write_data_i(rounds_d)
  );

  assign clears_rounds   = launches || step_i.action == cbar_pkg::DoLoad;
  assign restores_rounds = restores && command_i.part == cbar_pkg::PartBlock;
  assign rounds_d        = clears_rounds ? '0 : restores ? word[15:0] : rounds_o + 1'b1;

  // A warp whose round is over asks about that round, not the open one.
  assign phase_o = !launches && rounds_o[0] != (step_i.action == cbar_pkg::DoStatus && round_is_over);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begun_o <= '0;
    else if (does_arrive || launches || resumes) begun_o[step_i.slot] <= phase_o != (does_arrive || some_arrived);
  end

  /////////////
  // Reports //
  /////////////

  cbar_pkg::warps_t others;
  logic others_arrived, others_group_wait;

  // An arrival and an exit both take the step's warp out of those that the block is waiting for.
  assign others            = resumes ? live_i : live_i & ~warp_i;
  assign others_arrived    = (others & ~arrived_o) == '0;
  assign others_group_wait = (others & ~group_wait_o) == '0;

  assign report_o.arrived       = others_arrived &&
                                  (does_arrive || (some_arrived && (resumes || (warp_exits_i && !has_arrived))));
  assign report_o.group_arrived = others_group_wait &&
                                  (does_group_sync || (others != '0 && (resumes || warp_exits_i)));
  assign report_o.exited        = others == '0 && (resumes || warp_exits_i);

  ///////////
  // Warps //
  ///////////

  function automatic logic [cbar_pkg::Warps-1:0] only_if(input logic holds, input logic [cbar_pkg::Warps-1:0] members);
    only_if = holds ? members : '0;
  endfunction

  cbar_pkg::warps_t released;
  logic [8:5]       flags;  // Those of a `flags` word that is being restored.
  logic frees, passes;

  assign frees    = step_i.action == cbar_pkg::DoFree;
  assign passes   = does_wait && !has_arrived;
  assign released = cluster_wait_o & only_if(opens, block_i);
  assign flags    = restores && command_i.part == cbar_pkg::PartFlags ? word[8:5] : '0;

  always_comb begin
    wake_o = '0;
    if (step_i.action == cbar_pkg::DoTest) begin
      wake_o = {warp_i, op_lanes_i, 32'(round_is_over)};
    end else if (step_i.action == cbar_pkg::DoAnswer) begin
      wake_o = {cbar_pkg::Warps'(1) << message_i.errand.warp, message_i.errand.lanes, message_i.status};
    end else if (step_i.action == cbar_pkg::DoRelease) begin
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
    end else if (step_i.action != cbar_pkg::DoNothing) begin
      arrived_o      <= arrived_o & ~only_if(frees || opens, block_i) | only_if(does_arrive || flags[5], warp_i);
      owes_wait_q    <= owes_wait_q & ~(only_if(frees, block_i) | released | only_if(passes, warp_i)) |
                        only_if(does_arrive || flags[6], warp_i);
      cluster_wait_o <= cluster_wait_o & ~only_if(frees || opens, block_i) |
                        only_if((does_wait && has_arrived) || flags[7], warp_i);
      group_wait_o   <= group_wait_o & ~only_if(frees || group_opens, block_i) |
                        only_if(does_group_sync || flags[8], warp_i);
    end
  end

  always_comb begin
    case (command_i.part)
      cbar_pkg::PartBlock: saved_o = 64'(rounds_o);
      cbar_pkg::PartFlags: saved_o = 64'({group_wait_o[step_i.warp], cluster_wait_o[step_i.warp], owes_wait_o,
                                          has_arrived, 5'd0});
      default:             saved_o = '0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, step_i, command_i, message_i, word};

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
