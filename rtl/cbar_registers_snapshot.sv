// Probes a unit or the interconnect, and keeps the replies for software to read at leisure.
module cbar_registers_snapshot import cbar_pkg::*; #(
  parameter int Sms = 4,  // SMs: 1 to 16.
  `include "cbar_config.svh"
) (
  input  logic                   clk_i,                  // Everything acts on its rising edge.
  input  logic                   rst_ni,                 // Synchronous, active low.

  // Software's choice, which holds for the cycle after a request.
  input  logic [3:0]             sm_i,                   // The block's SM.
  input  logic [4:0]             slot_i,                 // Its slot.
  input  logic [8:0]             cluster_i,              // The cluster id.
  input  logic                   block_request_i,        // Starts a snapshot of the block.
  input  logic                   cluster_request_i,      // Starts one of the cluster.

  // The units. Only the one that was probed replies.
  output logic [Sms-1:0]         probe_valid_o,          // Asks a unit for a snapshot.
  output slot_t                  probe_slot_o,           // Of which slot.
  input  logic [Sms-1:0]         block_valid_i,          // A unit's first reply.
  input  block_reply_t [Sms-1:0] block_reply_i,          // The block's state, and otherwise zero.
  input  logic [Sms-1:0]         named_valid_i,          // A reply for an open named barrier.
  input  named_reply_t [Sms-1:0] named_reply_i,          // That barrier's state.

  // The interconnect.
  output logic                   cluster_probe_valid_o,  // Asks the interconnect for a snapshot.
  output cluster_t               cluster_probe_o,        // Of which cluster.
  input  logic                   cluster_valid_i,        // Its reply.
  input  cluster_reply_t         cluster_reply_i,        // The cluster's state.

  // The snapshots, with barrier 0 lowest in the named ones.
  output logic                   block_busy_o,           // The block's is under way.
  output logic                   cluster_busy_o,         // The cluster's is.
  output logic                   ended_o,                // One ends in this cycle.
  output block_reply_t           block_o,                // The block.
  output logic [15:0][6:0]       arrivals_o,             // Its named barriers' counters.
  output logic [15:0][6:0]       targets_o,              // Their targets.
  output logic [15:0][63:0]      waiters_o,              // Their waiters.
  output cluster_reply_t         cluster_o               // The cluster.
);
  logic block_start, block_started_q, block_exists, block_ends;
  logic cluster_start, cluster_started_q, cluster_exists, cluster_ends;
  block_reply_t block_reply;
  named_reply_t named_reply;
  barriers_t    to_come_d, to_come_q;

  assign block_start = block_request_i && !block_busy_o;
  assign block_exists = HasSnapshots && 32'(sm_i) < Sms && 32'(slot_i) < Slots;
  assign probe_valid_o = block_started_q && block_exists ? Sms'(1) << sm_i : '0;
  assign probe_slot_o = slot_i[SlotW-1:0];

  assign cluster_start = cluster_request_i && !cluster_busy_o;
  assign cluster_exists = HasSnapshots && 32'(cluster_i) < Sms * Slots;
  assign cluster_probe_valid_o = cluster_started_q && cluster_exists;
  assign cluster_probe_o = cluster_i[ClusterW-1:0];

  always_comb begin
    block_reply = '0;
    named_reply = '0;
    for (int sm = 0; HasSnapshots && sm < Sms; sm++) begin
      block_reply |= block_reply_i[sm];
      named_reply |= named_reply_i[sm] & {NamedReplyW{named_valid_i[sm]}};
    end
  end

  // Named replies come lowest first, so each takes the lowest barrier that is still to come.
  assign to_come_d = |block_valid_i ? block_reply.open : |named_valid_i ? to_come_q & (to_come_q - 1'b1) : to_come_q;
  assign block_ends = block_started_q ? !block_exists : |(block_valid_i | named_valid_i) && to_come_d == '0;
  assign cluster_ends = cluster_started_q ? !cluster_exists : cluster_valid_i;
  assign ended_o = block_ends || cluster_ends;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      block_started_q <= 1'b0;
      block_busy_o <= 1'b0;
      block_o <= '0;
      to_come_q <= '0;
      cluster_started_q <= 1'b0;
      cluster_busy_o <= 1'b0;
      cluster_o <= '0;
    end else begin
      block_started_q <= block_start;
      block_busy_o <= block_start || block_busy_o && !block_ends;
      if (block_start || |block_valid_i) block_o <= block_reply;
      to_come_q <= to_come_d;
      cluster_started_q <= cluster_start;
      cluster_busy_o <= cluster_start || cluster_busy_o && !cluster_ends;
      if (cluster_start) cluster_o <= '0;
      else if (HasSnapshots && cluster_valid_i) cluster_o <= cluster_reply_i;
    end
  end

  for (genvar id = 0; id < 16; id++) begin : g_named
    tally_t arrivals_q, target_q;
    warps_t waiters_q;

    // No unit replies while a snapshot starts, so that loads zeros.
    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        {arrivals_q, target_q, waiters_q} <= '0;
      end else if (block_start || |named_valid_i && 4'(named_reply.id) == 4'(id)) begin
        arrivals_q <= named_reply.arrivals;
        target_q   <= named_reply.target;
        waiters_q  <= named_reply.waiters;
      end
    end

    assign arrivals_o[id] = 7'(arrivals_q);
    assign targets_o[id] = 7'(target_q);
    assign waiters_o[id] = 64'(waiters_q);
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // Of several replies all but one would be lost.
    one_unit_replies: assert (!rst_ni || !block_busy_o || $countones({block_valid_i, named_valid_i}) <= 1);
  end
`endif
endmodule
