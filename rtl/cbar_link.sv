// The register stages between one unit and the interconnect. `begun` has as many as the up messages and never waits,
// so it is never behind the message that follows it: a status may lag, but cannot lead.
module cbar_link import cbar_pkg::*; #(
  parameter int UpStages   = 1,  // From the unit to the interconnect.
  parameter int DownStages = 1,  // And back.
  `include "cbar_config.svh"
) (
  input  logic   clk_i,         // It must run unless the link is idle and has no valid input.
  input  logic   rst_ni,        // Synchronous, active low.

  // The unit's end.
  input  logic   up_valid_i,    // The unit offers a message.
  output logic   up_ready_o,    // The link takes it.
  input  up_t    up_i,          // The message.
  input  slots_t begun_i,       // The unit's `begun`.
  output logic   down_valid_o,  // A message for the unit.
  input  logic   down_ready_i,  // The unit takes it.
  output slots_t down_slots_o,  // The slots that it is for.
  output down_t  down_o,        // The message.

  // The interconnect's end.
  output logic   up_valid_o,    // A message for the interconnect.
  input  logic   up_ready_i,    // The interconnect takes it.
  output up_t    up_o,          // The message.
  output slots_t begun_o,       // `begun`, delayed.
  input  logic   down_valid_i,  // The interconnect offers a message.
  output logic   down_ready_o,  // The link takes it.
  input  slots_t down_slots_i,  // The slots that it is for.
  input  down_t  down_i,        // The message.

  output logic   idle_o         // No stage holds a message, or a change of `begun`.
);
  logic up_empty, down_empty, settled;

  cbar_pipeline #(.Width(UpW), .Stages(UpStages)) u_up (
    .clk_i, .rst_ni,
    .valid_i(up_valid_i), .ready_o(up_ready_o), .data_i(up_i),
    .valid_o(up_valid_o), .ready_i(up_ready_i), .data_o(up_o), .empty_o(up_empty)
  );

  cbar_pipeline #(.Width(Slots + DownW), .Stages(DownStages)) u_down (
    .clk_i, .rst_ni,
    .valid_i(down_valid_i), .ready_o(down_ready_o), .data_i({down_slots_i, down_i}),
    .valid_o(down_valid_o), .ready_i(down_ready_i), .data_o({down_slots_o, down_o}), .empty_o(down_empty)
  );

  if (UpStages == 0) begin : g_begun_wires
    assign begun_o = begun_i;
    assign settled = 1'b1;
  end else begin : g_begun_stages
    slots_t [UpStages-1:0] begun_q, begun_d;

    assign begun_d = (UpStages * Slots)'({begun_q, begun_i});
    assign begun_o = begun_q[UpStages-1];
    assign settled = begun_q == begun_d;

    always_ff @(posedge clk_i) begun_q <= rst_ni ? begun_d : '0;
  end

  assign idle_o = up_empty && down_empty && settled;
endmodule
