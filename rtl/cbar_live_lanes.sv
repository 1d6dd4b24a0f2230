// The live lanes of each warp. A launch cannot write a row for every warp in one cycle, so a flip-flop says that all
// of a warp's lanes are live, and its row counts only once some are not.
module cbar_live_lanes import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic     clk_i,           // Everything acts on its rising edge.
  input  logic     rst_ni,          // Synchronous, active low.

  input  step_t    next_i,          // The step that is being selected, whose rows are read now.
  input  step_t    step_i,          // The step that is executing.
  input  warps_t   warp_i,          // Its warp, as a set.
  input  warps_t   block_i,         // The warps of the step's slot.
  input  lanes_t   op_lanes_i,      // Its lanes, if it is an operation.
  input  command_t command_i,       // Its operands, if it is a command.

  output lanes_t   lanes_o,         // Those of the step's warp, before the step.
  output warps_t   warps_o,         // The warps of the step's slot that have any, before the step.
  output logic     warp_exits_o,    // The step takes the warp's last lanes.
  output logic     parity_error_o,  // A row that the step uses has a flipped bit.
  output word_t    saved_o          // This part's bits of the word that a save asks for.
);
  warps_t live_q, whole_q;
  lanes_t row, row_d;
  logic is_live, is_whole, exits, launches, restores, write;

  cbar_parity_ram #(.Width(Lanes), .Depth(Warps), .HasParity(HasParity)) u_rows (
    .clk_i,
    .read_i(next_i.action != DoNothing), .read_row_i(next_i.warp), .read_data_o(row),
    .in_use_i(is_live && !is_whole), .error_o(parity_error_o),
    .write_i(write), .write_row_i(step_i.warp), .write_data_i(row_d)
  );

  assign is_live  = |(live_q & warp_i);
  assign is_whole = |(whole_q & warp_i);
  assign exits    = step_i.action == DoExit;
  assign launches = step_i.action == DoLaunch;
  assign restores = step_i.action == DoRestore && command_i.part == PartLive;
  assign write    = exits || launches || restores;

  assign lanes_o      = !is_live ? '0 : is_whole ? '1 : row;
  assign warps_o      = live_q & block_i;
  assign row_d        = exits ? lanes_o & ~op_lanes_i : Lanes'(command_i.data);
  assign warp_exits_o = exits && lanes_o == op_lanes_i;
  assign saved_o      = command_i.part == PartLive ? 64'(lanes_o) : '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) live_q <= '0;
    else if (step_i.action == DoFree) live_q <= live_q & ~block_i;
    else if (launches) live_q <= live_q | block_i;
    else if (write) live_q <= row_d != '0 ? live_q | warp_i : live_q & ~warp_i;
  end

  // It counts only for a warp that is live.
  always_ff @(posedge clk_i) begin
    if (write) whole_q <= (launches ? whole_q | block_i : whole_q) & ~warp_i;
  end

  logic unused;
  assign unused = ^{next_i, step_i, command_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && step_i.action inside {[DoExit:DoMbarrierIssue]}) begin
      // A lane that has exited issues nothing.
      sm_issues_live_lanes: assert ((op_lanes_i & ~lanes_o) == '0);
    end
  end
`endif
endmodule
