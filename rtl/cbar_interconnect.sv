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
`ifdef CBAR_EXTENDED_PORTS
  output logic               parity_error_o,         // The RAM has a flipped bit, and it is halted until reset.
`endif

  output logic               idle_o                  // The clock may stop until an input is valid.
);
  localparam int IndexW = Links > 1 ? $clog2(Links) : 1;

  cbar_size_check #(`CBAR_CONFIG) u_size_check ();

  if (Links < 1 || Links > 16) begin : g_illegal_links
    $error("An interconnect joins 1 to 16 SMs");
  end

  logic [Links-1:0]  requests, pick, down_valid;
  logic [IndexW-1:0] picked, link, link_q;
  up_t               head, message_q;
  cluster_t          probe;
  logic has_probe, probe_ready, take_probe, may_take, take_message, probing_q, executing_q, room, sending, queues_empty;
  logic reply_valid, halts, halted_q;

  ////////////
  // Select //
  ////////////

  if (HasInputQueues) begin : g_queues
    up_t heads [Links];

    for (genvar l = 0; l < Links; l++) begin : g_link
      cbar_fifo #(.Width(UpW), .Depth(2)) u_queue (
        .clk_i, .rst_ni,
        .reserve_i(1'b0), .ready_o(up_ready_o[l]), .push_i(up_valid_i[l] && up_ready_o[l]), .data_i(up_i[l]),
        .valid_o(requests[l]), .head_o(heads[l]), .pop_i(may_take && pick[l])
      );
    end

    assign link         = picked;
    assign head         = heads[link];
    assign take_message = may_take && requests != '0;
    assign queues_empty = requests == '0;
  end else begin : g_grants
    // A message waits on its link, which is granted a cycle after it is picked, and stays so until another is.
    logic [Links-1:0] granted_q;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) granted_q <= Links'(1);
      else if (may_take && requests != '0) granted_q <= pick;
    end

    always_comb begin
      head = '0;
      for (int l = 0; l < Links; l++) head |= granted_q[l] ? up_i[l] : '0;
    end

    assign requests     = up_valid_i;
    assign up_ready_o   = may_take ? granted_q : '0;
    assign link         = IndexW'(position(64'(granted_q)));
    assign take_message = (up_valid_i & up_ready_o) != '0;
    assign queues_empty = 1'b1;

    logic unused;
    assign unused = ^picked;
  end

  cbar_fifo #(.Width(ClusterW), .Depth(1)) u_probe_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(probe_ready), .push_i(HasSnapshots && probe_valid_i), .data_i(probe_i),
    .valid_o(has_probe), .head_o(probe), .pop_i(take_probe)
  );

  cbar_round_robin #(.Requests(Links), .IndexW(IndexW)) u_round_robin (
    .clk_i, .rst_ni,
    .requests_i(requests), .pick_o(pick), .index_o(picked), .serve_i(may_take && requests != '0)
  );

  assign take_probe = HasSnapshots && !probing_q && has_probe;
  assign may_take   = !probing_q && !has_probe && room && !halted_q;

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
    .select_i(take_probe || take_message), .select_cluster_i(take_probe ? probe : head.cluster),
    .message_valid_i(executing_q), .message_i(message_q), .link_i(LinkW'(link_q)),
    .probe_i(probing_q), .begun_i,
    .send_o(send), .multicast_o(multicast), .reply_valid_o(reply_valid), .reply_o(cluster_reply_o),
    .parity_error_o(halts)
  );

  cbar_multicast #(.Links(Links), `CBAR_CONFIG) u_multicast (
    .clk_i, .rst_ni,
    .reserve_i(executing_q), .ready_o(room), .push_i(send), .multicast_i(multicast), .busy_o(sending),
    .down_valid_o(down_valid), .down_ready_i, .down_slots_o, .down_o
  );

  assign idle_o = queues_empty && probe_ready && !probing_q && !executing_q && !sending && !reply_valid;

  // All that a step does shows in a later cycle, so a step that met a parity error can still be silenced.
  always_ff @(posedge clk_i) halted_q <= HasParity && rst_ni && (halts || halted_q);

  assign down_valid_o          = halted_q ? '0 : down_valid;
  assign cluster_reply_valid_o = reply_valid && !halted_q;
`ifdef CBAR_EXTENDED_PORTS
  assign parity_error_o        = halted_q;
`endif
endmodule
