// Probes a unit or the interconnect, and keeps the replies for software to read at leisure.
module cbar_registers_snapshot #(
    parameter int Sms = 4
) (
    input logic clk_i,
    input logic rst_ni,

    // Software's choice, which holds for the cycle after a request.
    input logic [3:0] sm_i,
    input logic [4:0] slot_i,
    input logic [8:0] cluster_i,
    input logic       block_request_i,
    input logic       cluster_request_i,

    // The units. Only the one that was probed replies.
    output logic [Sms-1:0]                       probe_valid_o,
    output cbar_pkg::slot_t                      probe_slot_o,
    input  logic [Sms-1:0]                       block_valid_i,
    input  logic [Sms*cbar_pkg::BlockReplyW-1:0] block_reply_i,
    input  logic [Sms-1:0]                       named_valid_i,
    input  logic [Sms*cbar_pkg::NamedReplyW-1:0] named_reply_i,

    // The interconnect.
    output logic                     cluster_probe_valid_o,
    output cbar_pkg::cluster_t       cluster_probe_o,
    input  logic                     cluster_valid_i,
    input  cbar_pkg::cluster_reply_t cluster_reply_i,

    // The snapshots, with barrier 0 lowest in the named ones.
    output logic                     block_busy_o,
    output logic                     cluster_busy_o,
    output logic                     ended_o,
    output cbar_pkg::block_reply_t   block_o,
    output logic [16*7-1:0]          arrivals_o,
    output logic [16*7-1:0]          targets_o,
    output logic [16*64-1:0]         waiters_o,
    output cbar_pkg::cluster_reply_t cluster_o
);
  logic block_start, block_started_q, block_exists, block_ends;
  logic cluster_start, cluster_started_q, cluster_exists, cluster_ends;
  cbar_pkg::block_reply_t block_reply;
  cbar_pkg::named_reply_t named_reply;
  cbar_pkg::barriers_t to_come_d, to_come_q;

  assign block_start = block_request_i && !block_busy_o;
  assign block_exists = 32'(sm_i) < Sms && 32'(slot_i) < cbar_pkg::Slots;
  assign probe_valid_o = block_started_q && block_exists ? Sms'(1) << sm_i : '0;
  assign probe_slot_o = slot_i[cbar_pkg::SlotW-1:0];

  assign cluster_start = cluster_request_i && !cluster_busy_o;
  assign cluster_exists = 32'(cluster_i) < Sms * cbar_pkg::Slots;
  assign cluster_probe_valid_o = cluster_started_q && cluster_exists;
  assign cluster_probe_o = cluster_i[cbar_pkg::ClusterW-1:0];

  always_comb begin
    block_reply = '0;
    named_reply = '0;
    for (int sm = 0; sm < Sms; sm++) begin
      if (block_valid_i[sm]) block_reply = block_reply_i[sm*cbar_pkg::BlockReplyW+:cbar_pkg::BlockReplyW];
      if (named_valid_i[sm]) named_reply = named_reply_i[sm*cbar_pkg::NamedReplyW+:cbar_pkg::NamedReplyW];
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
      else if (cluster_valid_i) cluster_o <= cluster_reply_i;
    end
  end

  for (genvar id = 0; id < 16; id++) begin : g_named
    cbar_pkg::tally_t arrivals_q, target_q;
    cbar_pkg::warps_t waiters_q;

    // No unit replies while a snapshot starts, so that loads zeros.
    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        {arrivals_q, target_q, waiters_q} <= '0;
      end else if (block_start || |named_valid_i && 4'(named_reply.id) == 4'(id)) begin
        {arrivals_q, target_q, waiters_q} <= {named_reply.arrivals, named_reply.target, named_reply.waiters};
      end
    end

    assign arrivals_o[id*7+:7] = 7'(arrivals_q);
    assign targets_o[id*7+:7] = 7'(target_q);
    assign waiters_o[id*64+:64] = 64'(waiters_q);
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // Of several replies all but one would be lost.
    one_unit_replies: assert (!rst_ni || !block_busy_o || $countones({block_valid_i, named_valid_i}) <= 1);
  end
`endif
endmodule
