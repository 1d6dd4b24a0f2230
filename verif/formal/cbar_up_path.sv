// Finds the `join`, the reports and the exit of a cbar_watched_block, whose signals it reads, on their way up.
module cbar_up_path import cbar_pkg::*; #(
  parameter int Links = 16,  // A power of two.
  `include "cbar_config.svh"
) (
  input logic                     clk_i,
  input logic                     rst_ni,
  input logic                     watching_q,
  input logic                     watching,
  input logic                     stays,
  input cluster_t                 cluster,
  input blocks_t                  size,
  input logic [$clog2(Links)-1:0] link,
  input slot_t                    slot,
  input rank_t                    rank,
  input logic                     started_q
);
  // Where a message can be, from the table back to the unit.
  localparam int Executing = 0, Queued = 1, OnLink = Queued + 2, InOutbox = OnLink + 2, Places = InOutbox + QueueDepth;

  // What counts of a message.
  typedef struct packed {
    logic is_report;  // A `join`, or an arrival.
    logic is_exit;
    logic joins;
    logic is_sound;
  } gist_t;

  function automatic gist_t gist(input logic valid, input up_t m);
    gist = '{is_report: m.kind == UpJoin || m.arrived, is_exit: m.exited, joins: m.kind == UpJoin,
             is_sound: m.kind == UpArrive || (m.kind == UpJoin && m.slot == slot && m.cluster_size == size &&
                                              !m.arrived && !m.exited)};
    if (!valid || m.cluster != cluster || m.rank != rank || !(gist.is_report || gist.is_exit)) gist = '0;
  endfunction

  gist_t [Places-1:0]     at;
  gist_t [Links-1:0]      offered;
  gist_t [Links-1:0][1:0] queued;
  gist_t [1:0]            held;
  gist_t                  entering;
  logic [Places-1:0][7:0] distances;
  logic [Links-1:0]       firsts, offers_ours, queues_ours;
  logic [1:0]             holds, delays;

  for (genvar l = 0; l < Links; l++) begin : g_link
    for (genvar e = 0; e < 2; e++) begin : g_entry
      assign queued[l][e] = gist(u_interconnect.g_queues.g_link[l].u_queue.u_properties.used[e],
                                 u_interconnect.g_queues.g_link[l].u_queue.entries_q[e]);
    end
    assign firsts[l]      = u_interconnect.g_queues.g_link[l].u_queue.first_q;
    assign offered[l]     = gist(u_interconnect.up_valid_i[l], u_interconnect.up_i[l]);
    assign offers_ours[l] = link != l && offered[l] != '0;
    assign queues_ours[l] = link != l && queued[l] != '0;

    always_ff @(posedge clk_i) if (watching) lemma_other_links_have_none: assert (!queues_ours[l]);
  end

  // Each link that has its turn first takes two cycles at most: one to make room, and its own.
  logic [$clog2(Links)-1:0] turns;

  assign turns    = link - $clog2(Links)'(lowest(64'(u_interconnect.u_round_robin.ahead_q)));
  assign entering = gist(u.up_valid_o && u.up_ready_i, u.up_o);

  assign at[Executing]        = gist(u_interconnect.executing_q, u_interconnect.message_q);
  assign distances[Executing] = 8'd1;

  for (genvar e = 0; e < 2; e++) begin : g_entry
    assign at[Queued+e]        = queued[link][e];
    assign distances[Queued+e] = 8'({firsts[link] != e, turns, !u_interconnect.room}) + 8'd2;

    // One for a report, and one for an exit that may follow it.
    cbar_any_link #(.Width($bits(gist_t))) u_link (
      .clk_i, .watching_i(watching), .stays_i(stays),
      .enters_i(entering != '0 && entering.is_report == e), .entering_i(entering),
      .offers_i(offered[link] != '0 && offered[link].is_report == e), .offered_i(offered[link]),
      .ready_i(u_interconnect.up_ready_o[link]), .holds_o(holds[e]), .held_o(held[e]), .delays_o(delays[e])
    );

    assign at[OnLink+e]        = holds[e] ? held[e] : '0;
    assign distances[OnLink+e] = 8'(4 * Links + 2);
  end

  for (genvar e = 0; e < QueueDepth; e++) begin : g_outbox
    assign at[InOutbox+e]        = gist(u.u_outbox.u_up_queue.u_properties.used[e], u.u_outbox.u_up_queue.entries_q[e]);
    assign distances[InOutbox+e] = 8'(4 * Links + 3) + u.u_outbox.u_up_queue.u_properties.ahead[e];
  end

  logic [Places-1:0] reports, exits, unsound;
  logic [7:0]        distance;
  logic executes_ours, strays, is_empty, clear;

  always_comb begin
    for (int p = 0; p < Places; p++) begin
      reports[p] = at[p].is_report;
      exits[p]   = at[p].is_exit;
      unsound[p] = at[p] != '0 && !(at[p].is_sound && at[p].joins != started_q);
    end
    distance = '0;
    for (int p = 0; p < Places; p++) if (reports != '0 ? reports[p] : exits[p]) distance |= distances[p];
  end

  assign executes_ours = at[Executing] != '0;
  assign strays        = queues_ours != '0 || (executes_ours && u_interconnect.link_q != link);
  assign is_empty      = !strays && {at[Places-1:InOutbox], at[OnLink-1:0]} == '0;
  assign clear         = u.up_ready_i && delays == '0 && u_interconnect.down_ready_i == '1 &&
                         !u_interconnect.has_probe && !u_interconnect.probing_q;

  always_ff @(posedge clk_i) begin
    if (rst_ni && !watching_q) begin
      lemma_up_path_starts_empty: assert (!g_entry[0].u_link.holds_q && !g_entry[1].u_link.holds_q);
    end
    if (watching) begin
      sm_gives_the_rank_to_one_unit: assert (offers_ours == '0);

      lemma_reports_are_sound: assert (!strays && unsound == '0);
      lemma_links_hold_their_kind: assert ((!holds[0] || (held[0].is_exit && !held[0].is_report)) &&
                                           (!holds[1] || held[1].is_report));
    end
  end
endmodule
