// Joins the units of up to 16 SMs. It serves one up message a cycle, the links in turn, and never holds one back for a
// barrier to open. Link l has bit l, or the l-th field, of each vector.
// No output depends on an input of the same cycle.
module cbar_interconnect import cbar_pkg::*; #(
  parameter int Links = 16,  // 1 to 16. There are Links * Slots cluster ids.
  `include "cbar_config.svh"
) (
  input  logic               clk_i,                  // Everything acts on its rising edge.
  input  logic               rst_ni,                 // Synchronous, active low.

  input  logic [Links-1:0]   up_valid_i,             // A unit offers a message.
  output logic [Links-1:0]   up_ready_o,             // The interconnect takes it.
  input  up_t [Links-1:0]    up_i,                   // The message.
  output logic [Links-1:0]   down_valid_o,           // A message for a unit.
  input  logic [Links-1:0]   down_ready_i,           // The link takes it.
  output slots_t [Links-1:0] down_slots_o,           // The slots that it is for.
  output down_t              down_o,                 // The message, which all links share.
  input  slots_t [Links-1:0] begun_i,                // For each slot, the parity of the rounds that it has begun.

  input  logic               probe_valid_i,          // A request for a snapshot.
  input  cluster_t           probe_i,                // Of which cluster.
  output logic               cluster_reply_valid_o,  // The reply to a probe.
  output cluster_reply_t     cluster_reply_o,        // The cluster's state.

  output logic               idle_o                  // The clock may stop until an input is valid.
);
  localparam int IndexW = Links > 1 ? $clog2(Links) : 1;

  cbar_size_check #(`CBAR_CONFIG) u_size_check ();

  if (Links < 1 || Links > 16) begin : g_illegal_links
    $error("An interconnect joins 1 to 16 SMs");
  end

  up_t               heads [Links];
  logic [Links-1:0]  queued, pick;
  logic [IndexW-1:0] link, link_q;
  up_t               head, message_q;
  cluster_t          probe;
  logic has_probe, probe_ready, take_probe, take_message, probing_q, executing_q, room, sending;

  ////////////
  // Select //
  ////////////

  for (genvar l = 0; l < Links; l++) begin : g_link
    cbar_fifo #(.Width(UpW), .Depth(2)) u_queue (
      .clk_i, .rst_ni,
      .reserve_i(1'b0), .ready_o(up_ready_o[l]), .push_i(up_valid_i[l] && up_ready_o[l]), .data_i(up_i[l]),
      .valid_o(queued[l]), .head_o(heads[l]), .pop_i(take_message && pick[l])
    );
  end

  cbar_fifo #(.Width(ClusterW), .Depth(1)) u_probe_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(probe_ready), .push_i(probe_valid_i), .data_i(probe_i),
    .valid_o(has_probe), .head_o(probe), .pop_i(take_probe)
  );

  cbar_round_robin #(.Requests(Links), .IndexW(IndexW)) u_round_robin (
    .clk_i, .rst_ni,
    .requests_i(queued), .pick_o(pick), .index_o(link), .serve_i(take_message)
  );

  assign head         = heads[link];
  assign take_probe   = !probing_q && has_probe;
  assign take_message = !probing_q && !has_probe && room && queued != '0;

  always_ff @(posedge clk_i) begin
    probing_q   <= rst_ni && take_probe;
    executing_q <= rst_ni && take_message;
    if (take_message) begin
      message_q <= head;
      link_q    <= link;
    end
  end

  /////////////
  // Execute //
  /////////////

  multicast_t multicast;
  logic       send;

  cbar_cluster_table #(.Links(Links), `CBAR_CONFIG) u_cluster_table (
    .clk_i, .rst_ni,
    .select_i(take_probe || take_message), .select_cluster_i(has_probe ? probe : head.cluster),
    .message_valid_i(executing_q), .message_i(message_q), .link_i(LinkW'(link_q)),
    .probe_i(probing_q), .begun_i,
    .send_o(send), .multicast_o(multicast), .reply_valid_o(cluster_reply_valid_o), .reply_o(cluster_reply_o)
  );

  cbar_multicast #(.Links(Links), `CBAR_CONFIG) u_multicast (
    .clk_i, .rst_ni,
    .reserve_i(executing_q), .ready_o(room), .push_i(send), .multicast_i(multicast), .busy_o(sending),
    .down_valid_o, .down_ready_i, .down_slots_o, .down_o
  );

  assign idle_o = queued == '0 && probe_ready && !probing_q && !executing_q && !sending && !cluster_reply_valid_o;
endmodule
