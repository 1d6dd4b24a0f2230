// Watches the ports of a unit, and asserts the rules of "What the SM must keep to" in docs/interfaces.md. Labels that
// begin with `sm_`, here and in the parts, are the SM's duties: a proof of the unit makes assumptions of them.
module cbar_unit_checker import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,                // Everything acts on its rising edge.
  input logic       rst_ni,               // Synchronous, active low.

  input logic       issued_i,             // An operation is taken.
  input operation_t issue_i,              // The operation.
  input wake_t      wake_i,               // The unit's wake.
  input logic       commanded_i,          // A command is taken.
  input command_t   command_i,            // The command.
  input logic       event_valid_i,        // The unit reports an event.
  input event_t     event_i,              // The event.
  input logic       read_taken_i,         // Memory takes a read.
  input logic       word_valid_i,         // Memory answers the oldest read.
  input logic       probe_valid_i,        // A request for a snapshot.
  input slot_t      probe_i,              // Of which slot.
  input logic       block_reply_valid_i   // The first reply to a probe.
);
  // The SM may react to an output in the cycle in which it shows, so each `_q` is first brought up to date with those.
  slots_t           occupied_q, occupied, running_q, running, quiet_q, quiet, loaded_q;
  warps_t           owned_q, owned;
  warps_t           stopped_q, stopped;  // Warps with lanes that await a wake.
  logic [Warps-1:0] slot_warps_q [Slots];
  logic [Lanes-1:0] stopped_lanes_q [Warps];
  logic [2:0]       reads_q;
  logic             probing_q;

  warp_t  woken;
  lanes_t still_stopped;
  logic   wakes_some_lanes;

  always_comb begin
    {occupied, running, quiet} = {occupied_q, running_q, quiet_q};
    {owned, stopped}           = {owned_q, stopped_q};
    {woken, still_stopped}     = '0;

    // A wake names all lanes, or else one warp.
    wakes_some_lanes = wake_i.warps != '0 && wake_i.lanes != '1;
    if (wakes_some_lanes) begin
      woken         = WarpW'(position(64'(wake_i.warps)));
      still_stopped = stopped_lanes_q[woken] & ~wake_i.lanes;
    end
    if (still_stopped == '0) stopped &= ~wake_i.warps;

    if (event_valid_i && event_i.kind == EventStarted) running[event_i.slot] = 1'b1;
    if (event_valid_i && event_i.kind == EventQuiet) quiet[event_i.slot] = 1'b1;
    if (event_valid_i && event_i.kind == EventFreed) begin
      occupied[event_i.slot] = 1'b0;
      owned   &= ~slot_warps_q[event_i.slot];
      stopped &= ~slot_warps_q[event_i.slot];
    end
  end

  // These are functions, not wires, so that a simulator works them out only for a transfer.
  function automatic lanes_t stopped_lanes(input warp_t whose);
    return !stopped[whose] ? '0 : wakes_some_lanes && woken == whose ? still_stopped : stopped_lanes_q[whose];
  endfunction

  function automatic logic owns(input slot_t slot, input warp_t whose);
    return (slot_warps_q[slot] & Warps'(1) << whose) != '0;
  endfunction

  function automatic logic has(input slots_t slots, input slot_t slot);
    return (slots & Slots'(1) << slot) != '0;
  endfunction

  always_ff @(posedge clk_i) begin
    occupied_q <= occupied;
    running_q  <= running;
    quiet_q    <= quiet;
    owned_q    <= owned;
    stopped_q  <= stopped;
    reads_q    <= reads_q + 3'(read_taken_i) - 3'(word_valid_i);
    probing_q  <= probe_valid_i || (probing_q && !block_reply_valid_i);

    if (wakes_some_lanes) stopped_lanes_q[woken] <= still_stopped;
    if (issued_i && !is_exit(issue_i.opcode) && issue_i.lanes != '0) begin
      stopped_q[issue_i.warp]       <= 1'b1;
      stopped_lanes_q[issue_i.warp] <= stopped_lanes(issue_i.warp) | issue_i.lanes;
    end

    if (commanded_i) begin
      case (command_i.kind)
        CmdLaunch, CmdLoad: begin
          occupied_q[command_i.slot]   <= 1'b1;
          loaded_q[command_i.slot]     <= command_i.kind == CmdLoad;
          slot_warps_q[command_i.slot] <= command_i.place.warps;
          owned_q                      <= owned | command_i.place.warps;
        end
        CmdResume:            {loaded_q[command_i.slot], quiet_q[command_i.slot]} <= '0;
        CmdQuiesce, CmdAbort: running_q[command_i.slot] <= 1'b0;
        CmdFree:              quiet_q[command_i.slot] <= 1'b0;
        default: ;
      endcase
    end

    if (!rst_ni) begin
      occupied_q <= '0;
      running_q  <= '0;
      quiet_q    <= '0;
      loaded_q   <= '0;
      owned_q    <= '0;
      stopped_q  <= '0;
      reads_q    <= '0;
      probing_q  <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && issued_i) begin
      sm_issues_known_opcodes: assert (is_known(issue_i.opcode));
      // Between the slot's `started` and its `quiesce` or `abort`.
      sm_issues_while_running: assert (has(running, issue_i.slot));
      sm_issues_from_own_warps: assert (owns(issue_i.slot, issue_i.warp));
      // Lanes stop until a wake names them.
      sm_holds_stopped_lanes: assert ((issue_i.lanes & stopped_lanes(issue_i.warp)) == '0);
      // Only a copy has no lanes.
      sm_issues_some_lanes: assert (issue_i.lanes != '0 || may_lack_lanes(issue_i.opcode));
    end

    if (rst_ni && commanded_i) begin
      case (command_i.kind)
        CmdLaunch, CmdLoad: begin
          sm_fills_free_slots: assert (has(~occupied, command_i.slot));
          sm_gives_free_warps: assert ((command_i.place.warps & owned) == '0);
          sm_keeps_to_block_size: assert (command_i.place.warps != '0 &&
              $countones(command_i.place.warps) <= BlockWarps);
          sm_keeps_to_cluster_size: assert (command_i.place.cluster_size <= SizeW'(Ranks) &&
              command_i.place.cluster_size > SizeW'(command_i.place.rank));
          sm_makes_equal_groups: assert (command_i.place.group_size != '0 &&
              command_i.place.cluster_size % command_i.place.group_size == '0);
          sm_gives_last_warp_a_lane: assert (command_i.kind == CmdLoad ||
              Lanes'(command_i.data) != '0);
        end
        CmdQuiesce, CmdAbort: sm_ends_running_blocks_once: assert (has(running, command_i.slot));
        CmdFree:              sm_frees_quiet_blocks: assert (has(quiet, command_i.slot));
        CmdSave:              sm_saves_occupied_slots: assert (has(occupied, command_i.slot));
        CmdResume:            sm_resumes_still_blocks: assert (has(loaded_q | quiet, command_i.slot));
        default:              sm_restores_loaded_slots: assert (has(loaded_q, command_i.slot));
      endcase
      if ((command_i.kind == CmdSave || command_i.kind == CmdRestore) &&
          command_i.part >= PartLive) begin
        sm_names_own_warps: assert (owns(command_i.slot, command_i.warp));
      end
    end

    if (rst_ni) begin
      if (word_valid_i) sm_answers_only_reads: assert (reads_q != '0);
      if (probe_valid_i) sm_probes_one_at_a_time: assert (!probing_q || block_reply_valid_i);
      if (probe_valid_i) sm_probes_real_slots: assert (has({Slots{1'b1}}, probe_i));
      // The unit's side: a wake stays within blocks that exist, and several warps wake only whole.
      wakes_reach_resident_warps: assert ((wake_i.warps & ~owned_q) == '0);
      if (wakes_some_lanes) partial_wakes_name_one_warp: assert ((wake_i.warps & (wake_i.warps - 1'b1)) == '0);
    end
  end

  logic unused;
  assign unused = ^{issue_i, wake_i, command_i, event_i};
endmodule
