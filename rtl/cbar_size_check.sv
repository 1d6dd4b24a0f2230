// Stops elaboration if a size or an option is illegal. It is no hardware.
module cbar_size_check import cbar_pkg::*; #(
  `include "cbar_config.svh"
) ();
  if (!(Lanes inside {2, 4, 8, 16, 32, 64})) begin : g_illegal_lanes
    $error("Lanes or CBAR_LANES must be a power of two, up to 64");
  end
  if (Warps < 2 || Warps > 64) begin : g_illegal_warps
    $error("Warps or CBAR_WARPS must be 2 to 64");
  end
  if (BlockWarps < 2 || BlockWarps > 64) begin : g_illegal_block_warps
    $error("BlockWarps or CBAR_BLOCK_WARPS must be 2 to 64");
  end
  if (Slots < 2 || Slots > 32) begin : g_illegal_slots
    $error("Slots or CBAR_SLOTS must be 2 to 32");
  end
  if (!(Barriers inside {2, 4, 8, 16})) begin : g_illegal_barriers
    $error("Barriers or CBAR_BARRIERS must be 2, 4, 8 or 16");
  end
  if (!(Ranks inside {2, 4, 8, 16})) begin : g_illegal_ranks
    $error("Ranks or CBAR_RANKS must be 2, 4, 8 or 16");
  end
  if (!(QueueDepth inside {2, 4})) begin : g_illegal_queue_depth
    $error("QueueDepth must be 2 or 4");
  end
  if (SyncMasks < 2 || SyncMasks > 64) begin : g_illegal_sync_masks
    $error("SyncMasks must be 2 to 64");
  end
`ifndef CBAR_EXTENDED_PORTS
  if (HasParity) begin : g_illegal_parity
    $error("HasParity needs the ports that the macro CBAR_EXTENDED_PORTS adds");
  end
`endif
endmodule
