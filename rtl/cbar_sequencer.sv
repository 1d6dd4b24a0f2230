// Selects one step a cycle, in the fixed priority of docs/cycles.md, and presents it to the parts in the next cycle.
// The parts read their table rows with `next_o` and act on `step_o`. A step never stalls once it is selected.
module cbar_sequencer (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  // What there is to do, highest priority first.
  input  cbar_pkg::follow_up_t   follow_up_i,      // Left by the step that is executing.
  input  logic                   probe_valid_i,
  input  cbar_pkg::slot_t        probe_i,
  input  logic                   mbarrier_due_i,   // The oldest entry has its word, and its write has room.
  input  cbar_pkg::mbarrier_op_t mbarrier_op_i,
  input  cbar_pkg::warps_t       visits_i,
  input  cbar_pkg::slots_t       unsent_i,
  input  logic                   up_room_i,
  input  cbar_pkg::step_t        offer_i,          // From the inbox.
  input  cbar_pkg::step_e        offer_kind_i,
  output logic                   take_offer_o,

  input  cbar_pkg::slots_t       frozen_i,
  input  logic                   freezing_i,       // The step that is executing freezes its slot.
  input  cbar_pkg::slots_t       aborted_i,

  output cbar_pkg::step_t        next_o,
  output cbar_pkg::step_t        step_o,           // Between steps, all but the action stays as it was.
  output cbar_pkg::warps_t       warp_o,           // The step's warp, as a set.
  output logic                   executing_o,      // Also high for a step that is dropped.
  output logic                   mbarrier_done_o,  // The oldest mbarrier entry executes or is dropped.
  output logic                   commit_valid_o,
  output cbar_pkg::commit_t      commit_o,
  output logic                   idle_o
);
  cbar_pkg::step_t      step_q;
  cbar_pkg::step_e      kind_d, kind_q;
  cbar_pkg::follow_up_t follow_up_q;
  cbar_pkg::slot_t      probe;
  logic has_probe, pop_probe, probe_ready;

  cbar_fifo #(.Width(cbar_pkg::SlotW), .Depth(1)) u_probe_queue (
    .clk_i, .rst_ni,
    .reserve_i(1'b0), .ready_o(probe_ready), .push_i(probe_valid_i), .data_i(probe_i),
    .valid_o(has_probe), .head_o(probe), .pop_i(pop_probe)
  );

  ////////////
  // Select //
  ////////////

  cbar_pkg::warps_t visits;
  logic may_leave_follow_up;

  assign executing_o         = step_q.action != cbar_pkg::DoNothing;
  assign mbarrier_done_o     = step_q.action == cbar_pkg::DoMbarrier;
  assign may_leave_follow_up = step_q.action == cbar_pkg::DoExit || step_q.action >= cbar_pkg::DoProbe;
  assign visits              = step_q.action == cbar_pkg::DoVisit ? visits_i & ~warp_o : visits_i;

  always_comb begin
    next_o       = '0;
    kind_d       = offer_kind_i;
    pop_probe    = 1'b0;
    take_offer_o = 1'b0;
    if (may_leave_follow_up) begin
      next_o.action = cbar_pkg::DoNothing;
    end else if (follow_up_q.action != cbar_pkg::DoNothing) begin
      kind_d = cbar_pkg::StepFollowUp;
      next_o = {follow_up_q.action, step_q.slot, step_q.warp, follow_up_q.id};
    end else if (has_probe) begin
      kind_d        = cbar_pkg::StepProbe;
      next_o.action = cbar_pkg::DoProbe;
      next_o.slot   = probe;
      pop_probe     = 1'b1;
    end else if (mbarrier_due_i && !mbarrier_done_o) begin
      kind_d        = cbar_pkg::StepMbarrier;
      next_o.action = cbar_pkg::DoMbarrier;
      next_o.slot   = mbarrier_op_i.slot;
      next_o.warp   = mbarrier_op_i.errand.warp;
    end else if (visits != '0) begin
      kind_d        = cbar_pkg::StepVisit;
      next_o.action = cbar_pkg::DoVisit;
      next_o.warp   = cbar_pkg::WarpW'(cbar_pkg::lowest(64'(visits)));
    end else if (unsent_i != '0 && up_room_i && step_q.action != cbar_pkg::DoNotice) begin
      kind_d        = cbar_pkg::StepNotice;
      next_o.action = cbar_pkg::DoNotice;
      next_o.slot   = cbar_pkg::SlotW'(cbar_pkg::lowest(64'(unsent_i)));
    end else begin
      next_o       = offer_i;
      take_offer_o = 1'b1;
    end
  end

  // Whether a step is dropped is settled now, to keep it off the paths through the parts.
  cbar_pkg::action_e action_q;
  logic droppable, drops, dropped;

  always_comb begin
    case (next_o.action)
      cbar_pkg::DoMbarrier, cbar_pkg::DoRelease, cbar_pkg::DoAnswer, cbar_pkg::DoRemote: droppable = 1'b1;
      default: droppable = kind_d == cbar_pkg::StepOperation;
    endcase
  end

  assign drops = droppable && (frozen_i[next_o.slot] || (freezing_i && next_o.slot == step_q.slot));

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      step_q   <= '0;
      action_q <= cbar_pkg::DoNothing;
      warp_o   <= '0;
    end else if (next_o.action != cbar_pkg::DoNothing) begin
      step_q <= next_o;
      warp_o <= cbar_pkg::Warps'(1) << next_o.warp;
      if (drops) action_q <= cbar_pkg::DoNothing;
      else if (next_o.action == cbar_pkg::DoDrained && aborted_i[next_o.slot]) action_q <= cbar_pkg::DoFree;
      else action_q <= next_o.action;
    end else begin
      step_q.action <= cbar_pkg::DoNothing;
      action_q      <= cbar_pkg::DoNothing;
    end
    kind_q <= kind_d;
  end

  /////////////
  // Execute //
  /////////////

  assign step_o  = {action_q, step_q.slot, step_q.warp, step_q.id};
  assign dropped = action_q == cbar_pkg::DoNothing;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      follow_up_q    <= '0;
      commit_valid_o <= 1'b0;
    end else begin
      follow_up_q    <= follow_up_i;
      commit_valid_o <= executing_o;
    end
    commit_o <= {kind_q, step_q.slot, mbarrier_done_o ? mbarrier_op_i.origin : cbar_pkg::RankW'(0), dropped};
  end

  // A follow-up is only ever left by a step that is now committing.
  assign idle_o = !executing_o && !commit_valid_o && probe_ready && unsent_i == '0 && visits_i == '0;

  logic unused;
  assign unused = ^mbarrier_op_i;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    // Nothing else was selected behind the step, so its follow-up comes next.
    if (rst_ni && follow_up_i != '0) follow_up_comes_next: assert (may_leave_follow_up);
  end
`endif
endmodule
