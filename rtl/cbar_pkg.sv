// Sizes, port types and shared helpers of the barrier hardware. docs/interfaces.md describes each port field, and
// sc_models/ports has the same types in C++, with the same fields in the same order.

`ifndef CBAR_LANES
`define CBAR_LANES 32
`endif
`ifndef CBAR_WARPS
`define CBAR_WARPS 64
`endif
`ifndef CBAR_SLOTS
`define CBAR_SLOTS 32
`endif
`ifndef CBAR_BLOCK_WARPS
`define CBAR_BLOCK_WARPS 32
`endif
`ifndef CBAR_BARRIERS
`define CBAR_BARRIERS 16
`endif
`ifndef CBAR_RANKS
`define CBAR_RANKS 16
`endif

package cbar_pkg;

  ///////////
  // Sizes //
  ///////////

  localparam int Lanes      = `CBAR_LANES;        // In a warp: a power of two, up to 64.
  localparam int Warps      = `CBAR_WARPS;        // In an SM: 2 to 64.
  localparam int Slots      = `CBAR_SLOTS;        // Blocks in an SM: 2 to 32.
  localparam int BlockWarps = `CBAR_BLOCK_WARPS;  // In the largest block: 2 to Warps.
  localparam int Barriers   = `CBAR_BARRIERS;     // Named barriers of a block. PTX needs 16; proofs use 2, 4 or 8.
  localparam int Ranks      = `CBAR_RANKS;        // Blocks in the largest cluster. The same holds.

  localparam int LaneW    = $clog2(Lanes);
  localparam int WarpW    = $clog2(Warps);
  localparam int SlotW    = $clog2(Slots);
  localparam int BarrierW = $clog2(Barriers);
  localparam int RankW    = $clog2(Ranks);
  localparam int LinkW    = 4;
  localparam int ClusterW = LinkW + SlotW;
  localparam int SizeW    = RankW + 1;
  localparam int TallyW   = $clog2(BlockWarps + 1);
  localparam int SumW     = $clog2(BlockWarps * Lanes + 1);
  localparam int TagW     = 24;
  localparam int CountW   = 24;
  localparam int AddressW = 18;
  localparam int KindW    = 5;  // Of a warp sync.

  typedef logic [Lanes-1:0]    lanes_t;
  typedef logic [Warps-1:0]    warps_t;
  typedef logic [Slots-1:0]    slots_t;
  typedef logic [Barriers-1:0] barriers_t;
  typedef logic [Ranks-1:0]    ranks_t;

  typedef logic [WarpW-1:0]    warp_t;
  typedef logic [SlotW-1:0]    slot_t;
  typedef logic [BarrierW-1:0] barrier_t;
  typedef logic [RankW-1:0]    rank_t;
  typedef logic [ClusterW-1:0] cluster_t;

  typedef logic [SizeW-1:0]    blocks_t;  // A number of blocks.
  typedef logic [TallyW-1:0]   tally_t;   // A number of warps.
  typedef logic [TagW-1:0]     tag_t;
  typedef logic [CountW-1:0]   count_t;
  typedef logic [AddressW-1:0] address_t;
  typedef logic [31:0]         cycle_t;
  typedef logic [63:0]         word_t;

  //////////////////////////////
  // Between an SM and a unit //
  //////////////////////////////

  typedef enum logic [4:0] {
    OpExit, OpWarpSync,
    OpSync, OpArrive, OpRedPopc, OpRedAnd, OpRedOr,
    OpClusterArrive, OpClusterWait, OpGroupSync, OpClusterTest, OpClusterStatus,
    OpMbarInit, OpMbarInval, OpMbarArrive, OpMbarDrop, OpMbarExpectTx, OpMbarCompleteTx, OpMbarAddPending,
    OpMbarTestWait, OpMbarTryWait,
    OpCollective
  } opcode_e;

  typedef struct packed {
    opcode_e    opcode;
    slot_t      slot;
    warp_t      warp;
    logic [7:0] id;
    logic [7:0] rank;
    logic       aligned;
    logic       has_count;
    logic       no_complete;
    logic       parity;
    tag_t       tag;
    count_t     count;
    count_t     value;
    address_t   address;
    lanes_t     lanes;
    lanes_t     mask;
  } operation_t;
  localparam int OperationW = 25 + SlotW + WarpW + TagW + 2 * CountW + AddressW + 2 * Lanes;

  typedef struct packed {
    warps_t      warps;
    lanes_t      lanes;
    logic [31:0] result;
  } wake_t;
  localparam int WakeW = Warps + Lanes + 32;

  typedef struct packed {
    cluster_t cluster;
    rank_t    rank;
    blocks_t  cluster_size;
    blocks_t  group_size;
    warps_t   warps;
  } place_t;
  localparam int PlaceW = ClusterW + RankW + 2 * SizeW + Warps;

  typedef enum logic [2:0] {
    CmdLaunch, CmdQuiesce, CmdAbort, CmdFree, CmdSave, CmdLoad, CmdRestore, CmdResume
  } command_e;

  typedef enum logic [3:0] {
    PartBlock, PartNamed, PartSeen,
    PartLive, PartFlags, PartGathered, PartGather, PartVotes, PartSyncing, PartSyncMask, PartParked, PartPark,
    PartSyncKind
  } part_e;

  typedef struct packed {
    command_e   kind;
    slot_t      slot;
    place_t     place;
    part_e      part;
    warp_t      warp;
    logic [5:0] item;
    word_t      data;
  } command_t;
  localparam int CommandW = 77 + SlotW + PlaceW + WarpW;

  typedef enum logic [1:0] {EventStarted, EventQuiet, EventFreed, EventSaved} event_e;

  typedef struct packed {
    event_e kind;
    slot_t  slot;
    word_t  data;
  } event_t;
  localparam int EventW = 66 + SlotW;

  typedef enum logic [3:0] {
    FaultCountMismatch, FaultBadCount, FaultBadBarrierId, FaultDivergentBarrier, FaultMixedReduction, FaultBadMask,
    FaultDoubleArrive, FaultWaitWithoutArrive, FaultExitedBlockAccess, FaultMbarrierInvalid, FaultMbarrierRange,
    FaultBadAddress,
    WarnArrivedTwice, WarnDifferentSites, WarnMbarrierReinit, WarnIncompleteBarrier
  } fault_e;

  typedef struct packed {
    fault_e kind;
    slot_t  slot;
    rank_t  origin;
    warp_t  warp;
    tag_t   tag;
    lanes_t lanes;
  } fault_t;
  localparam int FaultW = 4 + SlotW + RankW + WarpW + TagW + Lanes;

  typedef struct packed {
    logic     write;
    slot_t    slot;
    address_t address;
    word_t    data;
  } word_request_t;
  localparam int WordRequestW = 65 + SlotW + AddressW;

  typedef enum logic [2:0] {
    StepOperation, StepCommand, StepMessage, StepMbarrier, StepVisit, StepFollowUp, StepNotice, StepProbe
  } step_e;

  typedef struct packed {
    step_e step;
    slot_t slot;
    rank_t origin;
    logic  dropped;
  } commit_t;
  localparam int CommitW = 4 + SlotW + RankW;

  /////////////////////////////////////////
  // Between a unit and the interconnect //
  /////////////////////////////////////////

  typedef struct packed {
    opcode_e  opcode;
    warp_t    warp;
    tag_t     tag;
    count_t   count;
    count_t   value;
    address_t address;
    lanes_t   lanes;
  } errand_t;
  localparam int ErrandW = 5 + WarpW + TagW + 2 * CountW + AddressW + Lanes;

  typedef enum logic [2:0] {UpJoin, UpArrive, UpQuery, UpRemote, UpFault, UpLeave} up_e;

  typedef struct packed {
    up_e      kind;
    cluster_t cluster;
    rank_t    rank;
    logic     arrived;
    logic     group_arrived;
    logic     exited;
    logic     phase;
    slot_t    slot;
    blocks_t  cluster_size;
    blocks_t  group_size;
    rank_t    target;
    errand_t  errand;
  } up_t;
  localparam int UpW = 7 + ClusterW + 2 * RankW + SlotW + 2 * SizeW + ErrandW;

  typedef enum logic [2:0] {DownStart, DownRelease, DownAnswer, DownRemote, DownFreeze, DownDrained} down_e;

  // All links share this. The slots that it is for differ from link to link, and travel beside it.
  typedef struct packed {
    down_e       kind;
    logic        opened;
    ranks_t      group_ranks;
    rank_t       origin;
    logic [31:0] status;
    errand_t     errand;
  } down_t;
  localparam int DownW = 36 + Ranks + RankW + ErrandW;

  ///////////////////////
  // Replies to probes //
  ///////////////////////

  typedef struct packed {
    logic        occupied;
    logic        frozen;
    logic        phase;
    logic [15:0] rounds;
    barriers_t   open;
    place_t      place;
    warps_t      live;
    warps_t      gathering;
    warps_t      arrived;
    warps_t      cluster_wait;
    warps_t      group_wait;
    warps_t      parked;
  } block_reply_t;
  localparam int BlockReplyW = 19 + Barriers + PlaceW + 6 * Warps;

  typedef struct packed {
    barrier_t id;
    tally_t   arrivals;
    tally_t   target;
    warps_t   waiters;
  } named_reply_t;
  localparam int NamedReplyW = BarrierW + 2 * TallyW + Warps;

  typedef logic [Ranks*LinkW-1:0] rank_links_t;  // The link of each rank, rank 0 lowest.
  typedef logic [Ranks*SlotW-1:0] rank_slots_t;  // Its slot.

  typedef struct packed {
    logic        valid;
    logic        phase;
    blocks_t     cluster_size;
    blocks_t     group_size;
    ranks_t      joined;
    ranks_t      arrived;
    ranks_t      group_arrived;
    ranks_t      exited;
    ranks_t      exited_groups;
    logic [31:0] status;
    rank_links_t links;
    rank_slots_t slots;
  } cluster_reply_t;

  ///////////////////
  // Inside a unit //
  ///////////////////

  // What a step does. Each part of the unit acts on those that concern it.
  typedef enum logic [4:0] {
    DoNothing,
    DoExit, DoWarpSync, DoGather, DoTest, DoStatus, DoMbarrierIssue,               // Operations.
    DoLaunch, DoQuiesce, DoAbort, DoFree, DoSave, DoLoad, DoRestore, DoResume,     // Commands.
    DoStart, DoRelease, DoAnswer, DoRemote, DoFreeze, DoDrained,                   // Messages.
    DoMbarrier, DoVisit, DoNotice, DoProbe,                                        // The unit's own work.
    DoFollowGather, DoFollowSync, DoFollowNamed, DoFollowReply                     // Follow-ups.
  } action_e;

  // A step, and the table rows that it needs.
  typedef struct packed {
    action_e  action;
    slot_t    slot;
    warp_t    warp;
    barrier_t id;
  } step_t;

  // What a step leaves for the next, which has the same slot and warp. Zero if nothing.
  typedef struct packed {
    action_e  action;
    barrier_t id;
  } follow_up_t;

  // What a part has found wrong with a step. Zero if nothing.
  typedef struct packed {
    logic   raised;
    fault_e kind;
  } verdict_t;

  // Lanes of one warp that have come to a named, cluster or group operation.
  typedef struct packed {
    logic [4:0] opcode;
    barrier_t   id;
    tally_t     target;  // Zero stands for all live warps.
    logic       aligned;
    tag_t       tag;
    lanes_t     votes;
    lanes_t     lanes;
  } gather_t;

  // A round of a named barrier.
  typedef struct packed {
    logic [BlockWarps-1:0] seen;       // The warps that have arrived, numbered within the block.
    tag_t                  tag;        // Of the first arrival, as is `aligned`.
    logic                  aligned;
    logic [SumW-1:0]       sum;        // Lanes that voted true; for an AND, false.
    logic [1:0]            reduction;
    tally_t                arrivals;
    tally_t                target;     // Zero stands for all live warps.
  } round_t;

  // How far a block has come, as the interconnect learns it.
  typedef struct packed {
    logic arrived;
    logic group_arrived;
    logic exited;
  } report_t;

  // An operation in the mbarrier queue.
  typedef struct packed {
    slot_t   slot;
    rank_t   origin;
    logic    too_late;  // It came from another block when this one had exited.
    logic    no_complete;
    logic    parity;
    errand_t errand;
  } mbarrier_op_t;
  localparam int MbarrierOpW = 3 + SlotW + RankW + ErrandW;

  /////////////////////////////
  // Inside the interconnect //
  /////////////////////////////

  typedef struct packed {
    logic        phase;
    blocks_t     cluster_size;
    blocks_t     group_size;
    ranks_t      joined;
    ranks_t      arrived;
    ranks_t      group_arrived;
    ranks_t      exited;
    ranks_t      left;
    rank_links_t links;
    rank_slots_t slots;
  } cluster_entry_t;

  // A down message with its receivers.
  typedef struct packed {
    ranks_t      ranks;
    rank_links_t links;
    rank_slots_t slots;
    down_t       message;
  } multicast_t;

  /////////////
  // Helpers //
  /////////////

  // Yosys looks up the names in a function where it is called, so they carry the package's name. Icarus cannot read
  // that, but it needs only the types: it simulates the exported Verilog.
`ifndef __ICARUS__

  function automatic logic is_named(input logic [4:0] opcode);
    is_named = opcode >= cbar_pkg::OpSync && opcode <= cbar_pkg::OpRedOr;
  endfunction

  function automatic logic is_reduction(input logic [4:0] opcode);
    is_reduction = opcode >= cbar_pkg::OpRedPopc && opcode <= cbar_pkg::OpRedOr;
  endfunction

  function automatic logic is_warning(input logic [3:0] kind);
    is_warning = kind >= cbar_pkg::WarnArrivedTwice;
  endfunction

  function automatic logic is_command(input logic [4:0] action);
    is_command = action >= cbar_pkg::DoLaunch && action <= cbar_pkg::DoResume;
  endfunction

  // Whether the cycle `now` is at or after `deadline`. Time wraps.
  function automatic logic reached(input logic [31:0] now, input logic [31:0] deadline);
    reached = now - deadline < 32'h8000_0000;
  endfunction

  // The position of the only bit that is set.
  function automatic logic [5:0] position(input logic [63:0] one_hot);
    position = {|(one_hot & 64'hFFFF_FFFF_0000_0000), |(one_hot & 64'hFFFF_0000_FFFF_0000),
                |(one_hot & 64'hFF00_FF00_FF00_FF00), |(one_hot & 64'hF0F0_F0F0_F0F0_F0F0),
                |(one_hot & 64'hCCCC_CCCC_CCCC_CCCC), |(one_hot & 64'hAAAA_AAAA_AAAA_AAAA)};
  endfunction

  function automatic logic [5:0] lowest(input logic [63:0] members);
    lowest = cbar_pkg::position(members & -members);
  endfunction

  function automatic logic [5:0] highest(input logic [63:0] members);
    logic [63:0] up_to_highest;
    up_to_highest = members;
    for (int level = 0; level < 6; level++) up_to_highest |= up_to_highest >> (1 << level);
    highest = cbar_pkg::position(up_to_highest & ~(up_to_highest >> 1));
  endfunction
`endif

endpackage
