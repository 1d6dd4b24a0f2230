// The interconnect's output queue. It offers its head on all the links that have a receiver at once, and moves on when
// the last of them has taken it. So every link sees its messages in one order, each once.
module cbar_multicast import cbar_pkg::*; #(
  parameter int Links = 16,  // Units on the interconnect: 1 to 16.
  `include "cbar_config.svh"
) (
  input  logic               clk_i,         // Everything acts on its rising edge.
  input  logic               rst_ni,        // Synchronous, active low.

  input  logic               reserve_i,     // Keeps one entry back, for a step that may yet push.
  output logic               ready_o,       // There is a free entry that is not kept back.
  input  logic               push_i,        // Adds an entry.
  input  multicast_t         multicast_i,   // A message and its receivers.
  output logic               busy_o,        // There is an entry.

  output logic [Links-1:0]   down_valid_o,  // A message for a unit.
  input  logic [Links-1:0]   down_ready_i,  // The link takes it.
  output slots_t [Links-1:0] down_slots_o,  // The slots that it is for.
  output down_t              down_o         // The message, which all links share.
);
  multicast_t       head;
  logic [Links-1:0] addressed, taken_q;
  logic             pop;

  cbar_fifo #(.Width($bits(multicast_i)), .Depth(3), .LatePush(1'b1)) u_queue (
    .clk_i, .rst_ni,
    .reserve_i, .ready_o, .push_i, .data_i(multicast_i),
    .valid_o(busy_o), .head_o(head), .pop_i(pop)
  );

  always_comb begin
    addressed    = '0;
    down_slots_o = '0;
    for (int r = 0; r < Ranks; r++) begin
      if (busy_o && head.ranks[r]) begin
        addressed |= Links'(1) << head.links[r*LinkW+:LinkW];
        for (int l = 0; l < Links; l++) begin
          if (head.links[r*LinkW+:LinkW] == LinkW'(l)) down_slots_o[l] |= Slots'(1) << head.slots[r*SlotW+:SlotW];
        end
      end
    end
  end

  assign down_o       = head.message;
  assign down_valid_o = addressed & ~taken_q;
  assign pop          = busy_o && (down_valid_o & ~down_ready_i) == '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || pop) taken_q <= '0;
    else taken_q <= taken_q | down_valid_o & down_ready_i;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // A message leaves with its last receiver.
    if (rst_ni && busy_o) head_has_a_receiver: assert (down_valid_o != '0);
  end
`endif
endmodule
