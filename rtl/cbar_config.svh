// The sizes and options, and the types that depend on them. A module includes this at the end of its parameter list,
// and passes them on with #(`CBAR_CONFIG). So instances that differ can stand in one design.
// docs/interfaces.md describes each port field, and sc_models/ports has the same types, with the fields in this order.

`ifndef CBAR_CONFIG
`define CBAR_CONFIG \
  .Lanes(Lanes), .Warps(Warps), .Slots(Slots), .BlockWarps(BlockWarps), .Barriers(Barriers), .Ranks(Ranks), \
  .HasMbarriers(HasMbarriers), .HasWarpSync(HasWarpSync), .HasGroups(HasGroups), .HasContexts(HasContexts), \
  .HasSnapshots(HasSnapshots), .HasInputQueues(HasInputQueues), .HasParity(HasParity), .QueueDepth(QueueDepth), \
  .SyncMasks(SyncMasks)
`endif

// These hide the names that cbar_pkg has for the default sizes, and no module needs them all.
/* verilator lint_save */ /* verilator lint_off VARHIDDEN */ /* verilator lint_off UNUSEDPARAM */

parameter int Lanes      = cbar_pkg::Lanes,       // In a warp: a power of two, up to 64.
parameter int Warps      = cbar_pkg::Warps,       // In an SM: 2 to 64.
parameter int Slots      = cbar_pkg::Slots,       // Blocks in an SM: 2 to 32.
parameter int BlockWarps = cbar_pkg::BlockWarps,  // In the largest block: 2 to 64.
parameter int Barriers   = cbar_pkg::Barriers,    // Named barriers of a block: 2, 4, 8 or 16. PTX needs 16.
parameter int Ranks      = cbar_pkg::Ranks,       // Blocks in the largest cluster: 2, 4, 8 or 16.

parameter bit HasMbarriers   = 1'b1,  // The mbarrier engine and its parked waits.
parameter bit HasWarpSync    = 1'b1,  // Warp syncs and collectives.
parameter bit HasGroups      = 1'b1,  // The group barrier, and the test and status queries.
parameter bit HasContexts    = 1'b1,  // Save and restore.
parameter bit HasSnapshots   = 1'b1,  // Probes, and the registers that keep their replies.
parameter bit HasInputQueues = 1'b1,  // In the interconnect. Without them it grants one link at a time.
parameter bit HasParity      = 1'b0,  // A parity bit in each row of each RAM. It needs CBAR_EXTENDED_PORTS.
parameter int QueueDepth     = 4,     // Of a unit's up, memory and mbarrier queues: 2 or 4.
parameter int SyncMasks      = 64,    // Different masks that the lanes of a warp may wait under: 2 to 64.

////////////
// Public //
////////////

localparam int LaneW    = $clog2(Lanes),                   // Numbers a lane.
localparam int WarpW    = $clog2(Warps),                   // A warp.
localparam int SlotW    = $clog2(Slots),                   // A slot.
localparam int BarrierW = $clog2(Barriers),                // A named barrier.
localparam int RankW    = $clog2(Ranks),                   // A block of a cluster.
localparam int ClusterW = LinkW + SlotW,                   // A cluster.
localparam int SizeW    = $clog2(Ranks + 1),               // Counts the blocks of a cluster.
localparam int TallyW   = $clog2(BlockWarps + 1),          // The warps of a block.
localparam int SumW     = $clog2(BlockWarps * Lanes + 1),  // The lanes of a block.

// Sets, with a bit for each member.
localparam type lanes_t    = logic [Lanes-1:0],
localparam type warps_t    = logic [Warps-1:0],
localparam type slots_t    = logic [Slots-1:0],
localparam type barriers_t = logic [Barriers-1:0],
localparam type ranks_t    = logic [Ranks-1:0],

// Numbers.
localparam type warp_t    = logic [WarpW-1:0],
localparam type slot_t    = logic [SlotW-1:0],
localparam type barrier_t = logic [BarrierW-1:0],
localparam type rank_t    = logic [RankW-1:0],
localparam type cluster_t = logic [ClusterW-1:0],
localparam type blocks_t  = logic [SizeW-1:0],
localparam type tally_t   = logic [TallyW-1:0],

// The link and the slot of each rank, rank 0 lowest.
localparam type rank_links_t = logic [Ranks*LinkW-1:0],
localparam type rank_slots_t = logic [Ranks*SlotW-1:0],

// What the lanes of a warp ask for.
localparam type operation_t = struct packed {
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
},

// Lanes that may go on, with their result.
localparam type wake_t = struct packed {
  warps_t      warps;
  lanes_t      lanes;
  logic [31:0] result;
},

// A block's placement.
localparam type place_t = struct packed {
  cluster_t cluster;
  rank_t    rank;
  blocks_t  cluster_size;
  blocks_t  group_size;
  warps_t   warps;
},

// What the dispatcher asks for.
localparam type command_t = struct packed {
  command_e   kind;
  slot_t      slot;
  place_t     place;
  part_e      part;
  warp_t      warp;
  logic [5:0] item;
  word_t      data;
},

// The answer to a command.
localparam type event_t = struct packed {
  event_e kind;
  slot_t  slot;
  word_t  data;
},

// A fault or a warning, and its cause.
localparam type fault_t = struct packed {
  fault_e kind;
  slot_t  slot;
  rank_t  origin;
  warp_t  warp;
  tag_t   tag;
  lanes_t lanes;
},

// An access to a block's shared memory.
localparam type word_request_t = struct packed {
  logic     write;
  slot_t    slot;
  address_t address;
  word_t    data;
},

// A step that has executed.
localparam type commit_t = struct packed {
  step_e step;
  slot_t slot;
  rank_t origin;
  logic  dropped;
},

// The request that a message carries for a warp.
localparam type errand_t = struct packed {
  opcode_e  opcode;
  warp_t    warp;
  tag_t     tag;
  count_t   count;
  count_t   value;
  address_t address;
  lanes_t   lanes;
},

// A message from a unit to the interconnect.
localparam type up_t = struct packed {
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
},

// A message to units. The slots that it is for differ from link to link, and travel beside it.
localparam type down_t = struct packed {
  down_e       kind;
  logic        opened;
  ranks_t      group_ranks;
  rank_t       origin;
  logic [31:0] status;
  errand_t     errand;
},

// A unit's first reply to a probe.
localparam type block_reply_t = struct packed {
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
},

// Its reply for an open named barrier.
localparam type named_reply_t = struct packed {
  barrier_t id;
  tally_t   arrivals;
  tally_t   target;
  warps_t   waiters;
},

// The interconnect's reply to a probe.
localparam type cluster_reply_t = struct packed {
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
},

// The widths of the ports, for a design that keeps them in plain vectors.
localparam int OperationW    = $bits(operation_t),
localparam int WakeW         = $bits(wake_t),
localparam int PlaceW        = $bits(place_t),
localparam int CommandW      = $bits(command_t),
localparam int EventW        = $bits(event_t),
localparam int FaultW        = $bits(fault_t),
localparam int WordRequestW  = $bits(word_request_t),
localparam int CommitW       = $bits(commit_t),
localparam int ErrandW       = $bits(errand_t),
localparam int UpW           = $bits(up_t),
localparam int DownW         = $bits(down_t),
localparam int BlockReplyW   = $bits(block_reply_t),
localparam int NamedReplyW   = $bits(named_reply_t),
localparam int ClusterReplyW = $bits(cluster_reply_t),

/////////////
// Private //
/////////////

// A step of a unit, and the table rows that it needs.
localparam type step_t = struct packed {
  action_e  action;
  slot_t    slot;
  warp_t    warp;
  barrier_t id;
},

// What a step leaves for the next, which has the same slot and warp. Zero if nothing.
localparam type follow_up_t = struct packed {
  action_e  action;
  barrier_t id;
},

// Lanes of one warp that have come to a named, cluster or group operation.
localparam type gather_t = struct packed {
  logic [4:0] opcode;
  barrier_t   id;
  tally_t     target;  // Zero stands for all live warps.
  logic       aligned;
  tag_t       tag;
  lanes_t     votes;
  lanes_t     lanes;
},

// A round of a named barrier.
localparam type round_t = struct packed {
  tag_t       tag;       // Of the first arrival, as is `aligned`.
  logic       aligned;
  reduction_e reduction;
  tally_t     arrivals;
  tally_t     target;    // Zero stands for all live warps.
},

// What the arrivals of a round have brought.
localparam type totals_t = struct packed {
  logic [BlockWarps-1:0] seen;  // The warps, numbered within the block.
  logic [SumW-1:0]       sum;   // Lanes that voted true; for an AND, false.
},

// An operation in the mbarrier queue.
localparam type mbarrier_op_t = struct packed {
  slot_t   slot;
  rank_t   origin;
  logic    too_late;  // It came from another block when this one had exited.
  logic    no_complete;
  logic    parity;
  errand_t request;
},

// What the interconnect knows of a cluster.
localparam type cluster_entry_t = struct packed {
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
},

// A down message with its receivers.
localparam type multicast_t = struct packed {
  ranks_t      ranks;
  rank_links_t links;
  rank_slots_t slots;
  down_t       message;
}

/* verilator lint_restore */
