// The life of each slot: it launches, freezes, drains and frees blocks, knows their places, and answers the dispatcher.
// Each part of the unit saves and restores its own words of a context.
module cbar_context_port (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  cbar_pkg::step_t  next_i,
  input  cbar_pkg::place_t next_place_i,   // If the next step is a launch or a load.
  input  cbar_pkg::step_t  step_i,
  input  logic             faults_i,       // The step has a fault that is more than a warning.
  input  cbar_pkg::word_t  saved_i,

  output cbar_pkg::place_t place_o,        // Of the step's slot.
  output cbar_pkg::slots_t occupied_o,
  output cbar_pkg::slots_t frozen_o,
  output logic             freezing_o,     // The step freezes its slot.
  output cbar_pkg::slots_t aborted_o,
  output cbar_pkg::slots_t unsent_o,       // Slots with a fault that the interconnect has yet to hear of.
  output cbar_pkg::warps_t held_o,         // Warps whose block is not running.

  output logic             event_valid_o,
  output cbar_pkg::event_t event_o
);
  cbar_pkg::slots_t slot, leaving_q;

  // A place is written as its command is selected. The bypass then gives that command its place like any other step.
  cbar_ram #(.Width(cbar_pkg::PlaceW), .Depth(cbar_pkg::Slots)) u_places (
    .clk_i,
    .read_i(next_i.action != cbar_pkg::DoNothing), .read_row_i(next_i.slot), .read_data_o(place_o),
    .write_i(next_i.action == cbar_pkg::DoLaunch || next_i.action == cbar_pkg::DoLoad),
    .write_row_i(next_i.slot), .write_data_i(next_place_i)
  );

  assign slot       = cbar_pkg::Slots'(1) << step_i.slot;
  assign freezing_o = faults_i || step_i.action == cbar_pkg::DoFreeze || step_i.action == cbar_pkg::DoAbort;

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
        held_o   <= held_o | place_o.warps;
      end
      if (faults_i) unsent_o <= unsent_o | slot & ~leaving_q;

      case (step_i.action)
        cbar_pkg::DoLaunch, cbar_pkg::DoLoad: begin
          occupied_o <= occupied_o | slot;
          held_o     <= held_o | place_o.warps;
        end
        cbar_pkg::DoStart:  held_o <= held_o & ~place_o.warps;
        cbar_pkg::DoNotice: unsent_o <= unsent_o & ~slot;
        cbar_pkg::DoQuiesce, cbar_pkg::DoAbort: begin
          leaving_q <= leaving_q | slot;
          unsent_o  <= unsent_o & ~slot;
          if (step_i.action == cbar_pkg::DoAbort) aborted_o <= aborted_o | slot;
        end
        cbar_pkg::DoDrained: held_o <= held_o | place_o.warps;
        cbar_pkg::DoFree: begin
          occupied_o <= occupied_o & ~slot;
          frozen_o   <= frozen_o & ~slot;
          leaving_q  <= leaving_q & ~slot;
          aborted_o  <= aborted_o & ~slot;
          held_o     <= held_o & ~place_o.warps;
        end
        default: ;
      endcase
    end
  end

  always_ff @(posedge clk_i) begin
    event_valid_o <= rst_ni;
    case (step_i.action)
      cbar_pkg::DoStart:   event_o <= {cbar_pkg::EventStarted, step_i.slot, 64'd0};
      cbar_pkg::DoDrained: event_o <= {cbar_pkg::EventQuiet, step_i.slot, 64'd0};
      cbar_pkg::DoFree:    event_o <= {cbar_pkg::EventFreed, step_i.slot, 64'd0};
      cbar_pkg::DoSave:    event_o <= {cbar_pkg::EventSaved, step_i.slot, saved_i};
      default:             event_valid_o <= 1'b0;
    endcase
  end

  logic unused;
  assign unused = ^{next_i, step_i};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // No late message or mbarrier step finds its slot free.
      if (step_i.action >= cbar_pkg::DoStart && step_i.action <= cbar_pkg::DoMbarrier) begin
        steps_find_their_block: assert (occupied_o[step_i.slot]);
      end
      // The interconnect drains a block only after it has left.
      if (step_i.action == cbar_pkg::DoDrained) drained_follows_leave: assert (leaving_q[step_i.slot]);
      // A block's `leave` is its last message.
      no_notice_after_leave: assert ((unsent_o & leaving_q) == '0);
    end
  end
`endif
endmodule
