// Follows the lanes of one arbitrary warp that have come to a barrier.
module cbar_lane_gather_properties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic       clk_i,
  input logic       rst_ni,
  input step_t      next_i,
  input step_t      step_i,
  input warps_t     warp_i,
  input warps_t     block_i,
  input operation_t op_i,
  input command_t   command_i,
  input lanes_t     live_i,
  input logic       arrives_o,
  input gather_t    arrival_o,
  input logic       refused_i,
  input exception_t exception_o,
  input follow_up_t follow_up_o,
  input warps_t     gathering_o
);
  warp_t      warp;
  lanes_t     live, came_q, came, votes_q, votes;
  operation_t first_q, first;  // What the first lanes asked, without what does not count.
  operation_t asked;
  gather_t    row;
  logic here, frees, comes, joins, follows, due, is_legal, agrees;

  cbar_step_contract #(.FollowUp(DoFollowGather), `CBAR_CONFIG) u_steps (.follow_up_i(follow_up_o), .checked_i('1), .*);
  cbar_lane_contract #(`CBAR_CONFIG) u_lanes (.warp_o(warp), .here_o(here), .frees_o(frees), .live_o(live), .*);
  cbar_count_contract #(`CBAR_CONFIG) u_count (.arrives_i(arrives_o && here), .arrival_i(arrival_o), .*);

  assign u_rows.watched = warp;
  assign row            = u_rows.row_q;

  always_comb begin
    asked = op_i;
    asked.id = is_named(op_i.opcode) ? step_i.id : '0;
    if (!is_named(op_i.opcode) || !op_i.has_count) asked.count = '0;
  end

  assign comes   = here && step_i.action == DoGather;
  assign joins   = comes && !exception_o.raised;
  assign follows = here && step_i.action == DoFollowGather;
  assign came    = joins ? came_q | op_i.lanes : came_q;
  assign votes   = joins && is_reduction(op_i.opcode) ? votes_q | op_i.lanes & op_i.mask : votes_q;
  assign first   = came_q != '0 ? first_q : asked;
  assign due     = (joins || follows) && came == live && came != '0;

  assign is_legal = op_i.id < Barriers && asked.count <= BlockWarps * Lanes && LaneW'(asked.count) == '0 &&
                    (asked.count != '0 || op_i.opcode != OpArrive);
  assign agrees   = asked.id == first.id && asked.count == first.count &&
                    (asked.tag == first.tag || !(asked.aligned || first.aligned));

  always_ff @(posedge clk_i) begin
    first_q <= first;
    if (!rst_ni || frees || (due && !refused_i)) {came_q, votes_q} <= '0;
    else if (!due) {came_q, votes_q} <= {came, votes};
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && here) begin
      if (!due) warp_does_not_arrive_early: assert (!arrives_o);
      if (due) last_lane_brings_its_warp: assert (arrives_o && arrival_o.lanes == live);
      if (due) begin
        arrival_has_its_operands: assert (arrival_o.votes == votes && arrival_o.id == first.id &&
                                          {arrival_o.target, LaneW'(0)} == first.count);
      end
      // Lanes that only arrive may join others that wait.
      if (due && joins && op_i.opcode != OpArrive) arrival_has_its_opcode: assert (arrival_o.opcode == op_i.opcode);
      if (step_i.action == DoExit && came_q != '0 && came_q == (live & ~op_i.lanes)) begin
        exit_completes_gather: assert (follow_up_o.action == DoFollowGather);
      end
      if (comes && is_named(op_i.opcode) && (came_q == '0 || op_i.opcode == row.opcode)) begin
        lanes_fault_unless_they_agree: assert (joins == (is_legal && agrees));
      end

      divergent_lanes_arrive: cover (due && joins && came_q != '0 && first.count == BlockWarps * Lanes);
      exit_brings_a_warp: cover (due && follows);
    end

    if (rst_ni) begin
      free_warp_has_no_state: assert (u_steps.taken_q[warp] || (live == '0 && !gathering_o[warp]));
      state_is_well_formed: assert (gathering_o[warp] == (came_q != '0) && (came_q == '0 || row.lanes == came_q));

      lemma_gathered_lanes_live: assert ((came_q & ~live) == '0 && (votes_q & ~came_q) == '0);
      if (came_q != '0) begin
        lemma_row_has_the_gather: assert (row.votes == votes_q && row.id == first_q.id &&
            {row.target, LaneW'(0)} == first_q.count && {row.aligned, row.tag} == {first_q.aligned, first_q.tag} &&
            row.target <= BlockWarps && (row.target != '0 || row.opcode != OpArrive));
      end
    end
  end
endmodule
