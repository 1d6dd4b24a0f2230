// The life of each slot: it launches, freezes, drains and frees blocks, knows their placements, and answers the
// dispatcher. Each part of the unit saves and restores its own words of a context.
module cbar_context_port import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic   clk_i,             // Everything acts on its rising edge.
  input  logic   rst_ni,            // Synchronous, active low.

  input  step_t  next_i,            // The step that is being selected, whose rows are read now.
  input  place_t next_placement_i,  // Its placement, if it is a launch or a load.
  input  step_t  step_i,            // The step that is executing.
  input  logic   faults_i,          // The step has a fault that is more than a warning.
  input  word_t  saved_i,           // The word that a save asks for.

  output place_t placement_o,       // That of the step's slot.
  output slots_t occupied_o,        // Slots that have a block.
  output slots_t frozen_o,          // Slots that a fault or an abort has stopped.
  output logic   freezing_o,        // The step freezes its slot.
  output slots_t aborted_o,         // Slots that are freed once they have drained.
  output slots_t unsent_o,          // Slots with a fault that the interconnect has yet to hear of.
  output warps_t held_o,            // Warps whose block is not running.
  output logic   parity_error_o,    // A row that the step uses has a flipped bit.

  output logic   event_valid_o,     // A command has had its effect. It cannot be held up.
  output event_t event_o            // Which effect, and for which slot.
);
  slots_t slot, leaving_q;

  // A placement is written as its command is selected. The bypass then gives it to that command like any other step.
  cbar_parity_ram #(.Width(PlaceW), .Depth(Slots), .HasParity(HasParity)) u_placements (
    .clk_i,
    .read_i(next_i.action != DoNothing), .read_row_i(next_i.slot), .read_data_o(placement_o),
    .in_use_i(occupied_o[step_i.slot]), .error_o(parity_error_o),
    .write_i(next_i.action == DoLaunch || next_i.action == DoLoad),
    .write_row_i(next_i.slot), .write_data_i(next_placement_i)
  );

  assign slot       = Slots'(1) << step_i.slot;
  assign freezing_o = faults_i || step_i.action == DoFreeze || step_i.action == DoAbort;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      occupied_o <= '0;
      frozen_o   <= '0;
      leaving_q  <= '0;
      aborted_o  <= '0;
      unsent_o   <= '0;
      held_o     <= '0;
    end else begin
      if (freezing_o) begin
        frozen_o <= frozen_o | slot;
        held_o   <= held_o | placement_o.warps;
      end
      if (faults_i) unsent_o <= unsent_o | slot & ~leaving_q;

      case (step_i.action)
        DoLaunch, DoLoad: begin
          occupied_o <= occupied_o | slot;
          held_o     <= held_o | placement_o.warps;
        end
        DoResume:    leaving_q <= leaving_q & ~slot;
        DoStart:     held_o <= held_o & ~placement_o.warps;
        DoSendFault: unsent_o <= unsent_o & ~slot;
        DoQuiesce, DoAbort: begin
          leaving_q <= leaving_q | slot;
          unsent_o  <= unsent_o & ~slot;
          if (step_i.action == DoAbort) aborted_o <= aborted_o | slot;
        end
        DoDrained: held_o <= held_o | placement_o.warps;
        DoFree: begin
          occupied_o <= occupied_o & ~slot;
          frozen_o   <= frozen_o & ~slot;
          leaving_q  <= leaving_q & ~slot;
          aborted_o  <= aborted_o & ~slot;
          held_o     <= held_o & ~placement_o.warps;
        end
        default: ;
      endcase
    end
  end

  always_ff @(posedge clk_i) begin
    event_valid_o <= rst_ni && step_i.action inside {DoStart, DoDrained, DoFree, DoSave};
    event_o.slot  <= step_i.slot;
    event_o.data  <= step_i.action == DoSave ? saved_i : '0;
    case (step_i.action)
      DoStart:   event_o.kind <= EventStarted;
      DoDrained: event_o.kind <= EventQuiet;
      DoFree:    event_o.kind <= EventFreed;
      default:   event_o.kind <= EventSaved;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, step_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // No late message or mbarrier step finds its slot free.
      if (step_i.action inside {[DoStart:DoMbarrier]}) begin
        steps_find_their_block: assert (occupied_o[step_i.slot]);
      end
      // The interconnect drains a block only after it has left.
      if (step_i.action == DoDrained) drained_follows_leave: assert (leaving_q[step_i.slot]);
      // A block's `leave` is its last message.
      no_fault_after_leave: assert ((unsent_o & leaving_q) == '0);
    end
  end
`endif
endmodule
