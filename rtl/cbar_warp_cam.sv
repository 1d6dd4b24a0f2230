// A key for each warp, searchable by content in one cycle. It is stored as one set of warps for each bit of the key,
// so a search is the intersection of those sets or their complements.
module cbar_warp_cam import cbar_pkg::*; #(
  parameter int Width = 1,  // Bits in a key.
  `include "cbar_config.svh"
) (
  input  logic             clk_i,         // Everything acts on its rising edge.

  input  warps_t           write_i,       // The warps that take the key.
  input  logic [Width-1:0] write_key_i,   // That key.

  input  warps_t           read_i,        // The warps whose keys are read.
  output logic [Width-1:0] read_key_o,    // The OR of those warps' keys.

  input  warps_t           search_i,      // The warps that are searched.
  input  logic [Width-1:0] search_key_i,  // The key that is looked for.
  output warps_t           found_o        // Those of the searched warps that have the key.
);
  logic [Width*Warps-1:0] planes_q;

  always_comb begin
    read_key_o = '0;
    if (read_i != '0) begin
      for (int b = 0; b < Width; b++) read_key_o[b] = |(planes_q[b*Warps+:Warps] & read_i);
    end
  end

  always_comb begin
    found_o = search_i;
    if (search_i != '0) begin
      for (int b = 0; b < Width; b++) found_o &= planes_q[b*Warps+:Warps] ^ {Warps{!search_key_i[b]}};
    end
  end

  always_ff @(posedge clk_i) begin
    if (write_i != '0) begin
      for (int b = 0; b < Width; b++) begin
        planes_q[b*Warps+:Warps] <= planes_q[b*Warps+:Warps] & ~write_i | {Warps{write_key_i[b]}} & write_i;
      end
    end
  end
endmodule
