// The interconnect's output queue. It offers its head on all the links that have a receiver at once, and moves on when
// the last of them has taken it. So every link sees its messages in one order, each once.
module cbar_multicast #(
  parameter int Links = 16
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic                             reserve_i,     // As in cbar_fifo.
  output logic                             ready_o,
  input  logic                             push_i,
  input  cbar_pkg::multicast_t             multicast_i,
  output logic                             busy_o,

  output logic [Links-1:0]                 down_valid_o,
  input  logic [Links-1:0]                 down_ready_i,
  output logic [Links*cbar_pkg::Slots-1:0] down_slots_o,
  output cbar_pkg::down_t                  down_o
);
  localparam int Slots = cbar_pkg::Slots;
  localparam int LinkW = cbar_pkg::LinkW;
  localparam int SlotW = cbar_pkg::SlotW;

  cbar_pkg::ranks_t      ranks;
  cbar_pkg::rank_links_t links;
  cbar_pkg::rank_slots_t slots;
  logic [Links-1:0]      addressed, taken_q;
  logic                  pop;

  cbar_fifo #(.Width($bits(multicast_i)), .Depth(3)) u_queue (
    .clk_i, .rst_ni,
    .reserve_i, .ready_o, .push_i, .data_i(multicast_i),
    .valid_o(busy_o), .head_o({ranks, links, slots, down_o}), .pop_i(pop)
  );

  always_comb begin
    addressed    = '0;
    down_slots_o = '0;
    for (int r = 0; r < cbar_pkg::Ranks; r++) begin
      if (busy_o && ranks[r]) begin
        addressed |= Links'(1) << links[r*LinkW+:LinkW];
        for (int l = 0; l < Links; l++) begin
          if (links[r*LinkW+:LinkW] == LinkW'(l)) down_slots_o[l*Slots+:Slots] |= Slots'(1) << slots[r*SlotW+:SlotW];
        end
      end
    end
  end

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
