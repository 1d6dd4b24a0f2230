// The mask and the kind that each lane of a warp waits with. With SyncMasks below Lanes, a warp has so many masks and
// each lane points at one. Otherwise each lane has its own.
module cbar_sync_masks import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic             clk_i,           // Everything acts on its rising edge.

  input  logic             read_i,          // The step that is being selected needs its row.
  input  warp_t            read_warp_i,     // Its warp.
  input  warp_t            warp_i,          // The warp of the step that is executing.
  input  logic             syncing_i,       // It has lanes that wait.
  input  lanes_t           waiting_i,       // Those lanes, if so.

  input  logic             compare_i,       // The step compares, or writes:
  input  lanes_t           mask_i,          // a mask
  input  logic [KindW-1:0] kind_i,          // and a kind.
  output lanes_t           peers_o,         // The lanes that wait with both.
  output logic             full_o,          // The mask is new, and there is no room for it.

  input  logic             write_kind_i,    // The takers get the kind.
  input  logic             write_mask_i,    // And the mask too, if there is room.
  input  lanes_t           takers_i,        // Those lanes.

  input  logic [LaneW-1:0] lane_i,          // A lane that waits.
  output lanes_t           lane_mask_o,     // Its mask.
  output logic [KindW-1:0] lane_kind_o,     // Its kind.
  output logic             parity_error_o   // The row has a flipped bit.
);
  localparam bit Shared = SyncMasks < Lanes;
  localparam int Masks  = Shared ? SyncMasks : Lanes;
  localparam int MaskW  = $clog2(Masks);

  lanes_t [Masks-1:0]          masks, masks_d;
  logic [Lanes-1:0][KindW-1:0] kinds, kinds_d;
  logic [Lanes-1:0][MaskW-1:0] pointers;
  logic [Masks-1:0]            equal, written;
  logic masks_error, kinds_error, pointers_error;

  cbar_parity_ram #(.Width($bits(masks)), .Depth(Warps), .HasParity(HasParity)) u_masks (
    .clk_i,
    .read_i, .read_row_i(read_warp_i), .read_data_o(masks), .in_use_i(syncing_i), .error_o(masks_error),
    .write_i(write_kind_i), .write_row_i(warp_i), .write_data_i(masks_d)
  );

  cbar_parity_ram #(.Width($bits(kinds)), .Depth(Warps), .HasParity(HasParity)) u_kinds (
    .clk_i,
    .read_i, .read_row_i(read_warp_i), .read_data_o(kinds), .in_use_i(syncing_i), .error_o(kinds_error),
    .write_i(write_kind_i), .write_row_i(warp_i), .write_data_i(kinds_d)
  );

  assign lane_mask_o    = masks[pointers[lane_i]];
  assign lane_kind_o    = kinds[lane_i];
  assign parity_error_o = masks_error || kinds_error || pointers_error;

  always_comb begin
    equal   = '0;
    peers_o = '0;
    if (compare_i && syncing_i) begin
      for (int m = 0; m < Masks; m++) equal[m] = masks[m] == mask_i;
      for (int l = 0; l < Lanes; l++) begin
        peers_o[l] = waiting_i[l] && equal[pointers[l]] && kinds[l] == kind_i;
      end
    end
  end

  // Parity needs every bit of a row to be known, so the first write clears the others.
  always_comb begin
    masks_d = HasParity && !syncing_i ? '0 : masks;
    kinds_d = HasParity && !syncing_i ? '0 : kinds;
    if (write_kind_i) begin
      for (int m = 0; m < Masks; m++) if (write_mask_i && written[m]) masks_d[m] = mask_i;
      for (int l = 0; l < Lanes; l++) if (takers_i[l]) kinds_d[l] = kind_i;
    end
  end

  if (Shared) begin : g_shared
    logic [Lanes-1:0][MaskW-1:0] pointers_d;
    logic [Masks-1:0]            used, spare, chosen;

    cbar_parity_ram #(.Width($bits(pointers)), .Depth(Warps), .HasParity(HasParity)) u_pointers (
      .clk_i,
      .read_i, .read_row_i(read_warp_i), .read_data_o(pointers), .in_use_i(syncing_i), .error_o(pointers_error),
      .write_i(write_kind_i), .write_row_i(warp_i), .write_data_i(pointers_d)
    );

    always_comb begin
      used = '0;
      for (int m = 0; m < Masks; m++) begin
        for (int l = 0; l < Lanes; l++) used[m] |= waiting_i[l] && pointers[l] == MaskW'(m);
      end
      if (!syncing_i) used = '0;
    end

    // The spare mask is written even if an equal one is in use, which is known only later.
    assign spare   = ~used & (used + 1'b1);
    assign written = spare;
    assign chosen  = (used & equal) != '0 ? used & equal : spare;
    assign full_o  = chosen == '0;

    always_comb begin
      pointers_d = HasParity && !syncing_i ? '0 : pointers;
      for (int l = 0; l < Lanes; l++) if (write_mask_i && takers_i[l]) pointers_d[l] = MaskW'(position(64'(chosen)));
    end
  end else begin : g_own
    for (genvar l = 0; l < Lanes; l++) begin : g_lane
      assign pointers[l] = MaskW'(l);
    end

    assign pointers_error = 1'b0;
    assign written        = takers_i;
    assign full_o         = 1'b0;
  end
endmodule
