// Finds the `start` and the `release` of a cbar_watched_block, whose signals it reads, on their way from the table.
module cbar_down_path import cbar_pkg::*; #(
  parameter int Links = 16,  // Units on the interconnect.
  `include "cbar_config.svh"
) (
  input logic                     clk_i,
  input logic                     rst_ni,
  input logic                     stays,
  input logic                     executes,
  input logic                     sends,
  input multicast_t               sent,
  input logic                     follows,  // The block is there, and has live warps.
  input logic [$clog2(Links)-1:0] link,
  input slot_t                    slot,
  input logic                     launched_q,
  input logic                     started_q,
  input logic                     frozen
);
  // Where a message can be, from the unit back to the table. A frozen block drops its release.
  localparam int Dropped = 0, Executing = 1, InInbox = 2, OnLink = InInbox + 2, Queued = OnLink + 1;
  localparam int Places  = Queued + 3;

  // What counts of a message: whether it is the block's `start`, or its `release`.
  function automatic logic [1:0] gist(input logic is_ours, input down_t m);
    return is_ours ? {m.kind == DownStart, m.kind == DownRelease && m.opened} : '0;
  endfunction

  function automatic logic names_us(input multicast_t m);
    names_us = 1'b0;
    for (int r = 0; r < Ranks; r++) begin
      names_us |= m.ranks[r] && m.links[r*LinkW+:LinkW] == link && m.slots[r*SlotW+:SlotW] == slot;
    end
  endfunction

  logic [Places-1:0][1:0] at;
  logic [Places-1:0][7:0] distances;
  logic [1:0]             entering, offered, held;
  step_t                  selected;
  slot_t                  next_slot;
  logic dropped_q, holds, delays;

  assign selected  = u.u_sequencer.step_q;
  assign next_slot = u.u_inbox.message_step.slot;

  assign at[Dropped]          = 2'(dropped_q);
  assign distances[Dropped]   = '0;
  assign at[Executing]        = selected.slot != slot ? '0 :
                                {selected.action == DoStart, selected.action == DoRelease && u.message.opened};
  assign distances[Executing] = 8'd1;

  always_ff @(posedge clk_i) begin
    dropped_q <= stays && follows && (dropped_q || (at[Executing] != '0 && u.step.action == DoNothing));
  end

  // Each slot that is served first takes two cycles at most: the SM's turn, and its own.
  for (genvar e = 0; e < 2; e++) begin : g_inbox
    logic [6:0] turns;

    assign turns = 7'(u.u_inbox.u_properties.first == e ? 0 : Slots) + slot - next_slot;
    assign at[InInbox+e] = gist(u.u_inbox.u_properties.used[e] && u.u_inbox.u_properties.slots[e][slot],
                                u.u_inbox.u_properties.messages[e]);
    assign distances[InInbox+e] = {turns, u.u_inbox.message_was_last_q} + 8'd2;
  end

  assign entering = gist(u_interconnect.down_valid_o[link] && u_interconnect.down_ready_i[link] &&
                         u_interconnect.down_slots_o[link][slot], u_interconnect.down_o);
  assign offered  = gist(u.down_valid_i && u.down_slots_i[slot], u.down_i);

  cbar_any_link #(.Width(2)) u_link (
    .clk_i, .watching_i(follows), .stays_i(stays), .enters_i(entering != '0), .entering_i(entering),
    .offers_i(offered != '0), .offered_i(offered), .ready_i(u.down_ready_o),
    .holds_o(holds), .held_o(held), .delays_o(delays)
  );

  assign at[OnLink]        = holds ? held : '0;
  assign distances[OnLink] = 8'(4 * Slots + 2);

  for (genvar e = 0; e < 3; e++) begin : g_queue
    multicast_t queued;
    logic [2:0] ahead;
    logic used, is_ours_q;

    always_ff @(posedge clk_i) if (!used) is_ours_q <= names_us(sent);

    assign queued       = u_interconnect.u_multicast.u_queue.entries_q[e];
    assign ahead        = u_interconnect.u_multicast.u_queue.u_properties.ahead[e];
    assign used         = u_interconnect.u_multicast.u_queue.u_properties.used[e];
    assign at[Queued+e] = gist(used && is_ours_q && !(ahead == '0 && u_interconnect.u_multicast.taken_q[link]),
                               queued.message);

    assign distances[Queued+e] = 8'(4 * Slots + 3) + ahead;

    always_ff @(posedge clk_i) begin
      if (rst_ni && used) lemma_entry_keeps_its_receivers: assert (is_ours_q == names_us(queued));
      if (rst_ni && used && ahead == '0) begin
        lemma_head_shows_its_receivers: assert (u_interconnect.down_slots_o[link][slot] == is_ours_q &&
                                                (!is_ours_q || u_interconnect.u_multicast.addressed[link]));
      end
    end
  end

  logic [Places-1:0] places, unsound;
  logic [7:0]        distance;
  logic              clear;

  always_comb begin
    distance = '0;
    for (int p = 0; p < Places; p++) begin
      places[p]  = at[p] != '0;
      unsound[p] = places[p] && at[p] != {!started_q, started_q};
      if (places[p]) distance |= distances[p];
    end
  end

  // Not the inbox's own `message_eligible`, which would excuse any refusal.
  logic waits_for_mbarriers;

  assign waits_for_mbarriers = u.u_inbox.message.kind == DownRemote ? !u.mbarrier_room :
                               u.u_inbox.message.kind == DownDrained && !u.u_inbox.settled_i;
  assign clear               = u_interconnect.down_ready_i == '1 && !delays &&
                               (!u.u_inbox.has_message || (u.take_offer && !waits_for_mbarriers));

  always_ff @(posedge clk_i) begin
    // Another cluster's message names only the slots that its own ranks joined from.
    if (follows && sends && !executes) sm_gives_the_slot_to_one_cluster: assert (!names_us(sent));

    if (follows && launched_q) begin
      lemma_releases_are_sound: assert (unsound == '0 && (!holds || held != '0) && (!dropped_q || frozen));
    end
    if (rst_ni && !launched_q) lemma_down_path_starts_empty: assert (!u_link.holds_q && !dropped_q);
  end
endmodule
