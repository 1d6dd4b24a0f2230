// The ports of cbar_unit, for modules that watch one or stand in for one.
`ifndef CBAR_UNIT_PORTS

// SHOWN is the direction of what the unit drives.
`define CBAR_UNIT_PORTS(SHOWN) \
  input logic clk_i, rst_ni, input cycle_t time_i, \
  input logic issue_valid_i, SHOWN logic issue_ready_o, input operation_t issue_i, \
  SHOWN logic wake_valid_o, SHOWN wake_t wake_o, \
  input logic command_valid_i, SHOWN logic command_ready_o, input command_t command_i, \
  SHOWN logic event_valid_o, SHOWN event_t event_o, \
  SHOWN logic fault_valid_o, SHOWN fault_t fault_o, \
  SHOWN logic memory_valid_o, input logic memory_ready_i, SHOWN word_request_t memory_o, \
  input logic word_valid_i, input word_t word_i, \
  SHOWN logic up_valid_o, input logic up_ready_i, SHOWN up_t up_o, \
  input logic down_valid_i, SHOWN logic down_ready_o, \
  input slots_t down_slots_i, input down_t down_i, SHOWN slots_t begun_o, \
  input logic probe_valid_i, input slot_t probe_i, \
  SHOWN logic block_reply_valid_o, SHOWN block_reply_t block_reply_o, \
  SHOWN logic named_reply_valid_o, SHOWN named_reply_t named_reply_o, \
  SHOWN warps_t waiting_o, SHOWN logic commit_valid_o, SHOWN commit_t commit_o, \
  SHOWN logic idle_o, SHOWN logic alarm_valid_o, SHOWN cycle_t alarm_o

// The same as the two vectors that cross DPI-C. unit_vectors.h has them in the same order.
`define CBAR_UNIT_INPUTS { \
  rst_ni, time_i, issue_valid_i, issue_i, command_valid_i, command_i, !memory_ready_i, word_valid_i, word_i, \
  up_ready_i, down_valid_i, down_i, down_slots_i, probe_valid_i, probe_i}

`define CBAR_UNIT_OUTPUTS { \
  issue_ready_o, command_ready_o, idle_o, waiting_o, alarm_valid_o, alarm_o, wake_valid_o, wake_o, \
  event_valid_o, event_o, fault_valid_o, fault_o, commit_valid_o, commit_o, memory_valid_o, memory_o, \
  up_valid_o, up_o, down_ready_o, begun_o, block_reply_valid_o, block_reply_o, named_reply_valid_o, named_reply_o}

// A chandle for the instance that this stands in.
`define CBAR_OPEN(GROUP, PREDICT) cbar_open($sformatf("%m"), GROUP, int'(PREDICT), Lanes, Warps, Slots, BlockWarps, \
  int'({HasInputQueues, HasSnapshots, HasContexts, HasGroups, HasWarpSync, HasMbarriers}), QueueDepth, SyncMasks, \
  $bits(`CBAR_UNIT_INPUTS), $bits(`CBAR_UNIT_OUTPUTS))

`endif
