// Moves one warp, one named barrier and the round count from one slot of a unit to another, word by word, and compares
// what the parts then see. The unit is never reset, so it starts in any state. Its inbox and sequencer are cut out, and
// this module supplies the steps. A `hierconn` wire is joined to the signal of that name inside the unit.
module cbar_save_restore (
  input logic clk_i
);
  localparam int Lanes = cbar_pkg::Lanes;
  localparam int Warps = cbar_pkg::Warps;
  localparam int KeyW  = cbar_pkg::AddressW - 3;
  localparam int Words = cbar_pkg::PartPark + Lanes;  // One for each part, but one `sync_mask` for each lane.

  // Each turn has two cycles: one for the old place, and one for the new.
  localparam int Look = 0, FirstWord = 1, Compare = FirstWord + Words;

  (* anyconst *) cbar_pkg::slot_t         old_slot;
  (* anyconst *) cbar_pkg::slot_t         new_slot;
  (* anyconst *) cbar_pkg::warp_t         old_warp;
  (* anyconst *) cbar_pkg::warp_t         new_warp;
  (* anyconst *) cbar_pkg::barrier_t      id;
  (* anyconst *) logic [$clog2(Lanes)-1:0] lane;
  (* anyconst *) cbar_pkg::cycle_t        old_time;
  (* anyconst *) cbar_pkg::cycle_t        new_time;

  logic [5:0] cycle_q = '0;  // A step is selected in one cycle and executes in the next.
  logic [4:0] turn;
  logic       is_new;

  assign {turn, is_new} = cycle_q - 1'b1;

  cbar_pkg::event_t answer;

  cbar_unit u (.clk_i, .rst_ni(1'b1), .time_i(is_new ? new_time : old_time), .event_o(answer));

  ///////////////
  // The steps //
  ///////////////

  cbar_pkg::step_t    next, step, step_q;
  cbar_pkg::command_t command;
  logic [4:0]         word;

  always_comb begin
    next = {cbar_pkg::DoSave, cycle_q[0] ? {new_slot, new_warp} : {old_slot, old_warp}, id};
    if (cycle_q[0] && cycle_q[5:1] == Look) next.action = cbar_pkg::DoLoad;
    else if (cycle_q[0] && cycle_q[5:1] < Compare) next.action = cbar_pkg::DoRestore;

    // The parts in the order of their enumerators, as ContextReader reads them. A word of zero is not restored.
    word         = turn - 5'(FirstWord);
    command      = '0;
    command.data = answer.data;
    if (turn == Look || turn >= Compare) command.part = cbar_pkg::PartFlags;
    else if (word < cbar_pkg::PartSyncMask) command.part = 4'(word);
    else if (word >= cbar_pkg::PartSyncMask + Lanes) command.part = 4'(word - Lanes + 1);
    else {command.part, command.item} = {cbar_pkg::PartSyncMask, 6'(word - cbar_pkg::PartSyncMask)};

    step = step_q;
    if (cycle_q == '0 || (step_q.action == cbar_pkg::DoRestore && answer.data == '0)) step.action = cbar_pkg::DoNothing;
  end

  always_ff @(posedge clk_i) {cycle_q, step_q} <= {cycle_q + 1'b1, next};

  (* hierconn *) wire [$bits(next)-1:0]         \u.next    = next;
  (* hierconn *) wire [$bits(step)-1:0]         \u.step    = step;
  (* hierconn *) wire [Warps-1:0]               \u.warp    = Warps'(1) << step.warp;
  (* hierconn *) wire [cbar_pkg::CommandW-1:0]  \u.command = command;

  ////////////////////////////////////////////////
  // What the parts see of a step's warp and id //
  ////////////////////////////////////////////////

  cbar_pkg::round_t  round;
  cbar_pkg::gather_t gather;

  (* hierconn *) wire [15:0]                    \u.rounds ;
  (* hierconn *) wire [Lanes-1:0]               \u.live_lanes ;
  (* hierconn *) wire                           \u.owes_wait ;
  (* hierconn *) wire [Warps-1:0]               \u.named_wait , \u.arrived , \u.cluster_wait , \u.group_wait ;
  (* hierconn *) wire                           \u.u_named_barriers.is_open ;
  (* hierconn *) wire [$bits(round)-1:0]        \u.u_named_barriers.round ;
  (* hierconn *) wire [cbar_pkg::BarrierW-1:0]  \u.u_named_barriers.wait_id ;
  (* hierconn *) wire                           \u.u_lane_gather.gathering ;
  (* hierconn *) wire [$bits(gather)-1:0]       \u.u_lane_gather.gather ;
  (* hierconn *) wire [Lanes-1:0]               \u.u_warp_sync.waiting ;
  (* hierconn *) wire [Lanes*Lanes-1:0]         \u.u_warp_sync.masks ;
  (* hierconn *) wire                           \u.u_parked_waits.is_parked , \u.u_parked_waits.has_passed ;
  (* hierconn *) wire [Lanes-1:0]               \u.u_parked_waits.lanes ;
  (* hierconn *) wire [KeyW-1:0]                \u.u_parked_waits.key ;
  (* hierconn *) wire [31:0]                    \u.u_parked_waits.deadline ;
  (* hierconn *) wire [KeyW*Warps-1:0]          \u.u_parked_waits.u_addresses.planes_q ;

  assign round  = \u.u_named_barriers.round ;
  assign gather = \u.u_lane_gather.gather ;

  logic [63:0]      block_view, round_view, gather_view, sync_view, park_view, warp_view;
  cbar_pkg::cycle_t remaining;
  cbar_pkg::lanes_t lane_mask;
  logic is_parked, timed_out;

  assign lane_mask = \u.u_warp_sync.masks [lane*Lanes+:Lanes];
  assign is_parked = \u.u_parked_waits.is_parked ;
  assign timed_out = cbar_pkg::reached(old_time, \u.u_parked_waits.deadline );
  assign remaining = is_parked && !timed_out ? \u.u_parked_waits.deadline - old_time : '0;

  assign block_view  = \u.rounds ;
  assign round_view  = {\u.u_named_barriers.is_open , round};
  assign gather_view = {\u.u_lane_gather.gathering , gather};
  assign sync_view   = {\u.u_warp_sync.waiting , \u.u_warp_sync.waiting [lane] ? lane_mask : Lanes'(0)};
  assign park_view   = {is_parked, \u.u_parked_waits.has_passed ,
                        is_parked ? {\u.u_parked_waits.key , \u.u_parked_waits.lanes } : (KeyW + Lanes)'(0)};
  assign warp_view   = {\u.live_lanes , \u.named_wait [step.warp], \u.u_named_barriers.wait_id , \u.owes_wait ,
                        \u.arrived [step.warp], \u.cluster_wait [step.warp], \u.group_wait [step.warp]};

  // The end of a phase searches a second copy of the address.
  logic [KeyW-1:0] searched_key;

  always_comb begin
    for (int b = 0; b < KeyW; b++) searched_key[b] = \u.u_parked_waits.u_addresses.planes_q [b*Warps+new_warp];
  end

  logic [6*64-1:0] view, view_q;
  logic [23:0]     remaining_q;

  assign view = {block_view, round_view, gather_view, sync_view, park_view, warp_view};

  always_ff @(posedge clk_i) begin
    if (turn == Look && !is_new) {view_q, remaining_q} <= {view, remaining[23:0]};
  end

  always_comb begin
    setup_places_differ: assert (old_slot != new_slot && old_warp != new_warp);
    if (turn == Look && is_new) begin
      setup_new_warp_is_free: assert ({gather_view, sync_view, park_view, warp_view} == '0);
    end
    if (turn == Look && !is_new) begin
      setup_state_is_well_formed: assert ((!\u.u_named_barriers.is_open || round.arrivals != '0) &&
          (!\u.u_lane_gather.gathering || gather.lanes != '0) && remaining[31:24] == '0 &&
          (!\u.u_warp_sync.waiting [lane] || lane_mask != '0) &&
          (is_parked ? \u.u_parked_waits.lanes != '0 : !\u.u_parked_waits.has_passed ));
    end

    if (turn == Compare && !is_new) save_changes_nothing: assert (view == view_q);
    if (turn == Compare && is_new) begin
      restore_gives_the_saved_state: assert (view == view_q &&
                                             (!is_parked || searched_key == \u.u_parked_waits.key ));
      if (is_parked) restore_keeps_the_time_out: assert (\u.u_parked_waits.deadline == new_time + remaining_q);

      every_word_is_in_use: cover (round.seen != '0 && gather.votes != '0 && sync_view != '0 && remaining_q != '0 &&
                                   \u.u_named_barriers.wait_id != '0 && \u.rounds != '0);
    end
  end
endmodule
