// One suspended try_wait for each warp. The end of a phase marks its waiters at once, by a search of their addresses,
// and visits then wake them one a cycle. One alarm stands for the earliest deadline: when it goes off, every parked
// warp is visited, and those whose time is not up set it again. So waiting costs no cycles, and the clock may stop.
module cbar_parked_waits (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  cbar_pkg::cycle_t   time_i,

  input  cbar_pkg::step_t    next_i,
  input  cbar_pkg::step_t    step_i,
  input  cbar_pkg::warps_t   warp_i,
  input  cbar_pkg::warps_t   block_i,
  input  cbar_pkg::command_t command_i,
  input  cbar_pkg::warps_t   held_i,

  input  cbar_pkg::errand_t  errand_i,      // Of the mbarrier step.
  input  logic               parks_i,
  input  logic               phase_ends_i,

  output cbar_pkg::wake_t    wake_o,
  output cbar_pkg::warps_t   parked_o,
  output cbar_pkg::warps_t   visits_o,      // The warps that are due a visit.
  output logic               alarm_valid_o,
  output cbar_pkg::cycle_t   alarm_o,
  output cbar_pkg::word_t    saved_o
);
  localparam int KeyW = cbar_pkg::AddressW - 3;  // Objects are aligned to 8 bytes.

  cbar_pkg::warps_t   passed_q, scan_q, on_address;
  cbar_pkg::lanes_t   lanes, lanes_d;
  cbar_pkg::cycle_t   deadline, deadline_d;
  cbar_pkg::count_t   time_out;
  cbar_pkg::word_t    word;
  logic [KeyW-1:0]    key, key_d, unused_key;
  logic is_parked, has_passed, restores_lanes, restores_rest, write, saves;

  assign word           = command_i.data;
  assign is_parked      = parked_o[step_i.warp];
  assign has_passed     = passed_q[step_i.warp];
  assign saves          = step_i.action == cbar_pkg::DoSave && is_parked;
  assign restores_lanes = step_i.action == cbar_pkg::DoRestore && command_i.part == cbar_pkg::PartParked;
  assign restores_rest  = step_i.action == cbar_pkg::DoRestore && command_i.part == cbar_pkg::PartPark;
  assign write          = parks_i || restores_lanes || restores_rest;

  // A `park` word of zero is never restored, so restoring the lanes has the effect of one.
  assign lanes_d    = restores_rest ? lanes : restores_lanes ? cbar_pkg::Lanes'(word) : errand_i.lanes;
  assign key_d      = restores_rest ? word[3+:KeyW] : restores_lanes ? '0 : errand_i.address[3+:KeyW];
  assign time_out   = restores_rest ? word[55:32] : restores_lanes ? '0 : errand_i.value;
  assign deadline_d = time_i + 32'(time_out);

  // The row repeats the address, which costs less than reading it out of the searchable copy.
  cbar_ram #(.Width(KeyW + 32 + cbar_pkg::Lanes), .Depth(cbar_pkg::Warps)) u_rows (
    .clk_i,
    .read_i(next_i.action == cbar_pkg::DoVisit || cbar_pkg::is_command(next_i.action)),
    .read_row_i(next_i.warp), .read_data_o({key, deadline, lanes}),
    .write_i(write), .write_row_i(step_i.warp), .write_data_i({key_d, deadline_d, lanes_d})
  );

  cbar_warp_cam #(.Width(KeyW)) u_addresses (
    .clk_i,
    .write_i(write ? warp_i : '0), .write_key_i(key_d),
    .read_i(cbar_pkg::Warps'(0)), .read_key_o(unused_key),
    .search_i(step_i.action == cbar_pkg::DoMbarrier ? parked_o & block_i : '0),
    .search_key_i(errand_i.address[3+:KeyW]), .found_o(on_address)
  );

  ////////////
  // Visits //
  ////////////

  logic rings, timed_out, visits, wakes;

  assign rings     = alarm_valid_o && cbar_pkg::reached(time_i, alarm_o);
  assign timed_out = cbar_pkg::reached(time_i, deadline);
  assign visits    = step_i.action == cbar_pkg::DoVisit && is_parked && !held_i[step_i.warp];
  assign wakes     = visits && (has_passed || timed_out);
  assign wake_o    = wakes ? {warp_i, lanes, 32'(has_passed)} : '0;
  assign visits_o  = scan_q & ~held_i;

  cbar_pkg::warps_t done, leaving, passing, due;

  // Warps that leave the scan, that are parked no longer, whose phase ends, and that need another look.
  assign done    = step_i.action == cbar_pkg::DoFree ? block_i : step_i.action == cbar_pkg::DoVisit ? warp_i : '0;
  assign leaving = step_i.action == cbar_pkg::DoFree || wakes ? done : '0;
  assign passing = phase_ends_i ? on_address : '0;
  assign due     = rings ? parked_o : step_i.action == cbar_pkg::DoStart ? parked_o & block_i : '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      parked_o <= '0;
      passed_q <= '0;
      scan_q   <= '0;
    end else begin
      parked_o <= parked_o & ~leaving | (write ? warp_i : '0);
      passed_q <= passed_q & ~leaving | passing | (restores_rest && word[24] ? warp_i : '0);
      scan_q   <= (scan_q | due | passing) & ~done;
    end
  end

  ///////////
  // Alarm //
  ///////////

  logic stays_armed, none_left, parks_sooner, visits_sooner;

  assign stays_armed = alarm_valid_o && !rings;
  assign none_left   = (step_i.action == cbar_pkg::DoFree || wakes) && (parked_o & ~done) == '0;

  assign parks_sooner  = !cbar_pkg::reached(time_i + 32'(errand_i.value), alarm_o);
  assign visits_sooner = !cbar_pkg::reached(deadline, alarm_o);

  always_ff @(posedge clk_i) begin
    if (parks_i) begin
      if (!stays_armed || parks_sooner) alarm_o <= deadline_d;
    end else if (visits && !wakes) begin
      if (!stays_armed || visits_sooner) alarm_o <= deadline;
    end
    alarm_valid_o <= rst_ni && (parks_i || (visits && !wakes) || (stays_armed && !none_left));
  end

  always_comb begin
    saved_o = '0;
    if (saves && command_i.part == cbar_pkg::PartParked) begin
      saved_o = 64'(lanes);
    end else if (saves && command_i.part == cbar_pkg::PartPark) begin
      saved_o = {8'd0, timed_out ? 24'd0 : 24'(deadline - time_i), 8'(has_passed), 24'({key, 3'd0})};
    end
  end

  logic unused;
  assign unused = ^{next_i, step_i, command_i, errand_i, word};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // Only a parked warp can have passed.
      passed_warps_are_parked: assert ((passed_q & ~parked_o) == '0);
      // No wake-up is lost: a warp that has passed has a visit to come, as has any other unless the alarm is armed.
      parked_warps_are_watched: assert (((alarm_valid_o ? passed_q : parked_o) & ~scan_q & ~held_i) == '0);
    end
  end
`endif
endmodule
