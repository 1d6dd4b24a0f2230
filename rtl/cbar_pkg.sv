// What does not depend on the sizes, and the port types at the default sizes, which the CBAR_ macros set.
// cbar_config.svh has the same types for any sizes.

// The design has no delays, so it sets no time scale and takes any.
`ifdef VERILATOR
`verilator_config
lint_off -rule TIMESCALEMOD -file "*cbar_*.sv"
`verilog
`endif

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

  localparam int LinkW    = 4;   // Numbers a link.
  localparam int TagW     = 24;  // Names an instruction.
  localparam int CountW   = 24;  // An operand.
  localparam int AddressW = 18;  // An offset in shared memory.
  localparam int KindW    = 5;   // The kind of a warp sync.

  typedef logic [TagW-1:0]     tag_t;
  typedef logic [CountW-1:0]   count_t;
  typedef logic [AddressW-1:0] address_t;
  typedef logic [31:0]         cycle_t;
  typedef logic [63:0]         word_t;

  ////////////////////////
  // Codes at the ports //
  ////////////////////////

  // Begin of what scripts/generate-operations writes.
  typedef enum logic [4:0] {
    OpExit           = 5'd0,
    OpWarpSync       = 5'd1,
    OpSync           = 5'd2,
    OpArrive         = 5'd3,
    OpRedPopc        = 5'd4,
    OpRedAnd         = 5'd5,
    OpRedOr          = 5'd6,
    OpClusterArrive  = 5'd7,
    OpClusterWait    = 5'd8,
    OpGroupSync      = 5'd9,
    OpClusterTest    = 5'd10,
    OpClusterStatus  = 5'd11,
    OpMbarInit       = 5'd12,
    OpMbarInval      = 5'd13,
    OpMbarArrive     = 5'd14,
    OpMbarDrop       = 5'd15,
    OpMbarExpectTx   = 5'd16,
    OpMbarCompleteTx = 5'd17,
    OpMbarAddPending = 5'd18,
    OpMbarTestWait   = 5'd19,
    OpMbarTryWait    = 5'd20,
    OpCollective     = 5'd21
  } opcode_e;
  // End of what it writes.

  typedef enum logic [2:0] {
    CmdLaunch, CmdQuiesce, CmdAbort, CmdFree, CmdSave, CmdLoad, CmdRestore, CmdResume
  } command_e;

  typedef enum logic [3:0] {
    PartBlock, PartNamed, PartSeen,
    PartLive, PartFlags, PartGathered, PartGather, PartVotes, PartSyncing, PartSyncMask, PartParked, PartPark,
    PartSyncKind
  } part_e;

  typedef enum logic [1:0] {EventStarted, EventQuiet, EventFreed, EventSaved} event_e;

  typedef enum logic [3:0] {
    FaultCountMismatch, FaultBadCount, FaultBadBarrierId, FaultDivergentBarrier, FaultMixedReduction, FaultBadMask,
    FaultDoubleArrive, FaultWaitWithoutArrive, FaultExitedBlockAccess, FaultMbarrierInvalid, FaultMbarrierRange,
    FaultBadAddress,
    WarnArrivedTwice, WarnDifferentSites, WarnMbarrierReinit, WarnIncompleteBarrier
  } fault_e;

  typedef enum logic [2:0] {
    StepOperation, StepCommand, StepMessage, StepMbarrier, StepVisit, StepFollowUp, StepNotice, StepProbe
  } step_e;

  typedef enum logic [2:0] {UpJoin, UpArrive, UpQuery, UpRemote, UpFault, UpLeave} up_e;

  typedef enum logic [2:0] {DownStart, DownRelease, DownAnswer, DownRemote, DownFreeze, DownDrained} down_e;

  /////////////////////////////////////
  // Port types at the default sizes //
  /////////////////////////////////////

  /* verilator lint_off UNUSEDPARAM */
  localparam int Lanes      = `CBAR_LANES;        // In a warp.
  localparam int Warps      = `CBAR_WARPS;        // In an SM.
  localparam int Slots      = `CBAR_SLOTS;        // Blocks in an SM.
  localparam int BlockWarps = `CBAR_BLOCK_WARPS;  // In the largest block.
  localparam int Barriers   = `CBAR_BARRIERS;     // Named barriers of a block.
  localparam int Ranks      = `CBAR_RANKS;        // Blocks in the largest cluster.

  // Begin of what scripts/generate-port-types copies from cbar_config.svh.
  localparam int LaneW    = $clog2(Lanes);
  localparam int WarpW    = $clog2(Warps);
  localparam int SlotW    = $clog2(Slots);
  localparam int BarrierW = $clog2(Barriers);
  localparam int RankW    = $clog2(Ranks);
  localparam int ClusterW = LinkW + SlotW;
  localparam int SizeW    = $clog2(Ranks + 1);
  localparam int TallyW   = $clog2(BlockWarps + 1);
  localparam int SumW     = $clog2(BlockWarps * Lanes + 1);

  typedef logic [Lanes-1:0] lanes_t;
  typedef logic [Warps-1:0] warps_t;
  typedef logic [Slots-1:0] slots_t;
  typedef logic [Barriers-1:0] barriers_t;
  typedef logic [Ranks-1:0] ranks_t;

  typedef logic [WarpW-1:0] warp_t;
  typedef logic [SlotW-1:0] slot_t;
  typedef logic [BarrierW-1:0] barrier_t;
  typedef logic [RankW-1:0] rank_t;
  typedef logic [ClusterW-1:0] cluster_t;
  typedef logic [SizeW-1:0] blocks_t;
  typedef logic [TallyW-1:0] tally_t;

  typedef logic [Ranks*LinkW-1:0] rank_links_t;
  typedef logic [Ranks*SlotW-1:0] rank_slots_t;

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

  typedef struct packed {
    warps_t      warps;
    lanes_t      lanes;
    logic [31:0] result;
  } wake_t;

  typedef struct packed {
    cluster_t cluster;
    rank_t    rank;
    blocks_t  cluster_size;
    blocks_t  group_size;
    warps_t   warps;
  } place_t;

  typedef struct packed {
    command_e   kind;
    slot_t      slot;
    place_t     place;
    part_e      part;
    warp_t      warp;
    logic [5:0] item;
    word_t      data;
  } command_t;

  typedef struct packed {
    event_e kind;
    slot_t  slot;
    word_t  data;
  } event_t;

  typedef struct packed {
    fault_e kind;
    slot_t  slot;
    rank_t  origin;
    warp_t  warp;
    tag_t   tag;
    lanes_t lanes;
  } fault_t;

  typedef struct packed {
    logic     write;
    slot_t    slot;
    address_t address;
    word_t    data;
  } word_request_t;

  typedef struct packed {
    step_e step;
    slot_t slot;
    rank_t origin;
    logic  dropped;
  } commit_t;

  typedef struct packed {
    opcode_e  opcode;
    warp_t    warp;
    tag_t     tag;
    count_t   count;
    count_t   value;
    address_t address;
    lanes_t   lanes;
  } errand_t;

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

  typedef struct packed {
    down_e       kind;
    logic        opened;
    ranks_t      group_ranks;
    rank_t       origin;
    logic [31:0] status;
    errand_t     errand;
  } down_t;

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

  typedef struct packed {
    barrier_t id;
    tally_t   arrivals;
    tally_t   target;
    warps_t   waiters;
  } named_reply_t;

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

  localparam int OperationW    = $bits(operation_t);
  localparam int WakeW         = $bits(wake_t);
  localparam int PlaceW        = $bits(place_t);
  localparam int CommandW      = $bits(command_t);
  localparam int EventW        = $bits(event_t);
  localparam int FaultW        = $bits(fault_t);
  localparam int WordRequestW  = $bits(word_request_t);
  localparam int CommitW       = $bits(commit_t);
  localparam int ErrandW       = $bits(errand_t);
  localparam int UpW           = $bits(up_t);
  localparam int DownW         = $bits(down_t);
  localparam int BlockReplyW   = $bits(block_reply_t);
  localparam int NamedReplyW   = $bits(named_reply_t);
  localparam int ClusterReplyW = $bits(cluster_reply_t);
  // End of what it copies.
  /* verilator lint_on UNUSEDPARAM */

  ///////////////////
  // Inside a unit //
  ///////////////////

  // What a step does. Each part of the unit acts on those that concern it.
  typedef enum logic [4:0] {
    DoNothing,
    DoExit, DoWarpSync, DoGather, DoTest, DoStatus, DoRefuse, DoMbarrierIssue,  // Operations.
    DoLaunch, DoQuiesce, DoAbort, DoFree, DoSave, DoLoad, DoRestore, DoResume,  // Commands.
    DoStart, DoRelease, DoAnswer, DoRemote, DoFreeze, DoDrained,                // Messages.
    DoMbarrier, DoScan, DoSendFault, DoProbe, DoRefuseCommand,                  // The unit's own work, and a refusal.
    DoFollowGather, DoFollowSync, DoFollowNamed, DoFollowReply                  // Follow-ups.
  } action_e;

  typedef enum logic [1:0] {NoReduction, ReducePopc, ReduceAnd, ReduceOr} reduction_e;

  // What a part has found wrong with a step. Zero if nothing.
  typedef struct packed {
    logic   raised;
    fault_e kind;
  } exception_t;

  // How far a block has come, as the interconnect learns it.
  typedef struct packed {
    logic arrived;
    logic group_arrived;
    logic exited;
  } report_t;

  // The words of a context that have several fields. docs/interfaces.md lists them.
  typedef struct packed {
    logic [31:0] zero;
    logic [15:0] open;
    logic [15:0] rounds;
  } block_word_t;

  typedef struct packed {
    logic [31:0] tag;
    logic [2:0]  aligned;
    logic [12:0] sum;
    logic [1:0]  reduction;
    logic [6:0]  arrivals;
    logic [6:0]  target;
  } named_word_t;

  typedef struct packed {
    logic [54:0] zero;
    logic        group_wait;
    logic        cluster_wait;
    logic        owes_wait;
    logic        arrived;
    logic        named_wait;
    logic [3:0]  wait_id;
  } flags_word_t;

  typedef struct packed {
    logic [31:0] tag;
    logic [7:0]  aligned;
    logic [7:0]  target;
    logic [7:0]  id;
    logic [7:0]  opcode;
  } gather_word_t;

  typedef struct packed {
    logic [31:0] time_out;
    logic [7:0]  passed;
    logic [23:0] address;
  } park_word_t;

  // Icarus cannot read the rest, and needs only the types: it simulates the exported Verilog.
`ifndef __ICARUS__

  ///////////////////////////
  // Classes of operations //
  ///////////////////////////

  // Begin of what scripts/generate-operations writes.
  // It exists.
  function automatic logic is_known(input logic [4:0] opcode);
    return opcode inside {OpExit, OpWarpSync, OpSync, OpArrive, OpRedPopc, OpRedAnd, OpRedOr, OpClusterArrive,
        OpClusterWait, OpGroupSync, OpClusterTest, OpClusterStatus, OpMbarInit, OpMbarInval, OpMbarArrive, OpMbarDrop,
        OpMbarExpectTx, OpMbarCompleteTx, OpMbarAddPending, OpMbarTestWait, OpMbarTryWait, OpCollective};
  endfunction

  // Removes lanes for good.
  function automatic logic is_exit(input logic [4:0] opcode);
    return opcode inside {OpExit};
  endfunction

  // Waits for other lanes of its own warp.
  function automatic logic is_warp_sync(input logic [4:0] opcode);
    return opcode inside {OpWarpSync, OpCollective};
  endfunction

  // Uses a named barrier of the block.
  function automatic logic is_named(input logic [4:0] opcode);
    return opcode inside {OpSync, OpArrive, OpRedPopc, OpRedAnd, OpRedOr};
  endfunction

  // Uses the cluster or group barrier.
  function automatic logic is_cluster(input logic [4:0] opcode);
    return opcode inside {OpClusterArrive, OpClusterWait, OpGroupSync};
  endfunction

  // Asks about the cluster barrier.
  function automatic logic is_query(input logic [4:0] opcode);
    return opcode inside {OpClusterTest, OpClusterStatus};
  endfunction

  // Uses an mbarrier in shared memory.
  function automatic logic is_mbarrier(input logic [4:0] opcode);
    return opcode inside {OpMbarInit, OpMbarInval, OpMbarArrive, OpMbarDrop, OpMbarExpectTx, OpMbarCompleteTx,
        OpMbarAddPending, OpMbarTestWait, OpMbarTryWait};
  endfunction

  // Counts only when all live lanes of the warp have come.
  function automatic logic gathers_lanes(input logic [4:0] opcode);
    return opcode inside {OpSync, OpArrive, OpRedPopc, OpRedAnd, OpRedOr, OpClusterArrive, OpClusterWait, OpGroupSync};
  endfunction

  // Combines a predicate over the threads of a round.
  function automatic logic is_reduction(input logic [4:0] opcode);
    return opcode inside {OpRedPopc, OpRedAnd, OpRedOr};
  endfunction

  // Its purpose is to wait for other threads.
  function automatic logic waits_for_others(input logic [4:0] opcode);
    return opcode inside {OpWarpSync, OpSync, OpRedPopc, OpRedAnd, OpRedOr, OpClusterWait, OpGroupSync, OpMbarTestWait,
        OpMbarTryWait, OpCollective};
  endfunction

  // Changes nothing that another thread could see.
  function automatic logic is_poll(input logic [4:0] opcode);
    return opcode inside {OpClusterTest, OpClusterStatus, OpMbarTestWait, OpMbarTryWait};
  endfunction

  // Needs room in the up queue.
  function automatic logic may_send(input logic [4:0] opcode);
    return opcode inside {OpExit, OpClusterArrive, OpGroupSync, OpClusterStatus, OpMbarInit, OpMbarInval, OpMbarArrive,
        OpMbarDrop, OpMbarExpectTx, OpMbarCompleteTx, OpMbarAddPending, OpMbarTestWait, OpMbarTryWait};
  endfunction

  // May name another block's mbarrier, unless it has no_complete.
  function automatic logic may_be_remote(input logic [4:0] opcode);
    return opcode inside {OpMbarArrive, OpMbarDrop, OpMbarExpectTx, OpMbarCompleteTx};
  endfunction

  // A copy engine may issue it, with no lanes.
  function automatic logic may_lack_lanes(input logic [4:0] opcode);
    return opcode inside {OpMbarArrive, OpMbarDrop, OpMbarExpectTx, OpMbarCompleteTx, OpMbarAddPending};
  endfunction

  // Exists only in hardware that has the option `groups`.
  function automatic logic needs_groups(input logic [4:0] opcode);
    return opcode inside {OpGroupSync, OpClusterTest, OpClusterStatus};
  endfunction

  // Lowers an mbarrier's pending count.
  function automatic logic is_arrival(input logic [4:0] opcode);
    return opcode inside {OpMbarArrive, OpMbarDrop};
  endfunction

  // Changes only an mbarrier's transaction count.
  function automatic logic is_transaction(input logic [4:0] opcode);
    return opcode inside {OpMbarExpectTx, OpMbarCompleteTx};
  endfunction
  // End of what it writes.

  /////////////
  // Helpers //
  /////////////

  function automatic exception_t raise(input fault_e kind);
    return '{raised: 1'b1, kind: kind};
  endfunction

  function automatic logic is_warning(input fault_e kind);
    return kind inside {WarnArrivedTwice, WarnDifferentSites, WarnMbarrierReinit, WarnIncompleteBarrier};
  endfunction

  function automatic logic needs_contexts(input command_e kind);
    return kind inside {CmdSave, CmdLoad, CmdRestore};
  endfunction

  function automatic logic is_command(input action_e action);
    return action inside {[DoLaunch:DoResume]};
  endfunction

  // Whether the cycle `now` is at or after `deadline`. Time wraps.
  function automatic logic reached(input cycle_t now, input cycle_t deadline);
    return now - deadline < 32'h8000_0000;
  endfunction

  // The position of the only bit that is set.
  function automatic logic [5:0] position(input logic [63:0] one_hot);
    return {|(one_hot & 64'hFFFF_FFFF_0000_0000), |(one_hot & 64'hFFFF_0000_FFFF_0000),
            |(one_hot & 64'hFF00_FF00_FF00_FF00), |(one_hot & 64'hF0F0_F0F0_F0F0_F0F0),
            |(one_hot & 64'hCCCC_CCCC_CCCC_CCCC), |(one_hot & 64'hAAAA_AAAA_AAAA_AAAA)};
  endfunction

  function automatic logic [5:0] lowest(input logic [63:0] members);
    return position(members & -members);
  endfunction

  function automatic logic [5:0] highest(input logic [63:0] members);
    logic [63:0] up_to_highest;
    up_to_highest = members;
    for (int level = 0; level < 6; level++) up_to_highest |= up_to_highest >> (1 << level);
    return position(up_to_highest & ~(up_to_highest >> 1));
  endfunction
`endif

endpackage
