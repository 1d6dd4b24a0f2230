// One suspended try_wait for each warp. The end of a phase marks its waiters at once, by a search of their addresses,
// and scans then wake them one a cycle. One timer stands for the earliest deadline: when it goes off, every parked
// warp is scanned, and those whose time is not up set it again. So waiting costs no cycles, and the clock may stop.
module cbar_parked_waits import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic     clk_i,           // Everything acts on its rising edge.
  input  logic     rst_ni,          // Synchronous, active low.
  input  cycle_t   time_i,          // The cycle number, from a counter whose clock is not gated.

  input  step_t    next_i,          // The step that is being selected, whose rows are read now.
  input  step_t    step_i,          // The step that is executing.
  input  warps_t   warp_i,          // Its warp, as a set.
  input  warps_t   block_i,         // The warps of its slot.
  input  command_t command_i,       // Its operands, if it is a command.
  input  warps_t   held_i,          // Warps whose block is not running.

  input  errand_t  request_i,       // The operands of an mbarrier step.
  input  logic     parks_i,         // It is a try_wait that is suspended.
  input  logic     phase_ends_i,    // It ends its object's phase.

  output wake_t    wake_o,          // Whom the step wakes, or zero.
  output warps_t   parked_o,        // Warps with a suspended try_wait.
  output warps_t   to_scan_o,       // Those that are due a look.
  output logic     timer_valid_o,   // A time-out is pending.
  output cycle_t   timer_o,         // The time of the earliest.
  output logic     parity_error_o,  // A row that the step uses has a flipped bit.
  output word_t    saved_o          // This part's bits of the word that a save asks for.
);
  localparam int KeyW = AddressW - 3;  // Objects are aligned to 8 bytes.

  typedef struct packed {
    logic [KeyW-1:0] key;
    cycle_t          deadline;
    lanes_t          lanes;
  } row_t;

  row_t            row, row_d;
  warps_t          passed_q, scan_q, on_address;
  count_t          time_out;
  park_word_t      word;
  logic [KeyW-1:0] unused_key;
  logic is_parked, has_passed, restores_lanes, restores_rest, write, saves;

  assign word           = command_i.data;
  assign is_parked      = |(parked_o & warp_i);
  assign has_passed     = |(passed_q & warp_i);
  assign saves          = step_i.action == DoSave && is_parked;
  assign restores_lanes = step_i.action == DoRestore && command_i.part == PartParked;
  assign restores_rest  = step_i.action == DoRestore && command_i.part == PartPark;
  assign write          = parks_i || restores_lanes || restores_rest;

  // A `park` word of zero is never restored, so restoring the lanes has the effect of one.
  assign time_out       = restores_rest ? CountW'(word.time_out) : restores_lanes ? '0 : request_i.value;
  assign row_d.deadline = time_i + 32'(time_out);
  assign row_d.key      = restores_rest ? word.address[3+:KeyW] : restores_lanes ? '0 : request_i.address[3+:KeyW];
  assign row_d.lanes    = restores_rest ? row.lanes : restores_lanes ? Lanes'(command_i.data) : request_i.lanes;

  // The row repeats the address, which costs less than reading it out of the searchable copy.
  cbar_parity_ram #(.Width($bits(row_t)), .Depth(Warps), .HasParity(HasParity)) u_rows (
    .clk_i,
    .read_i(next_i.action == DoScan || is_command(next_i.action)),
    .read_row_i(next_i.warp), .read_data_o(row),
    .in_use_i(is_parked), .error_o(parity_error_o),
    .write_i(write), .write_row_i(step_i.warp), .write_data_i(row_d)
  );

  cbar_warp_cam #(.Width(KeyW), `CBAR_CONFIG) u_addresses (
    .clk_i,
    .write_i(write ? warp_i : '0), .write_key_i(row_d.key),
    .read_i(Warps'(0)), .read_key_o(unused_key),
    .search_i(step_i.action == DoMbarrier ? parked_o & block_i : '0),
    .search_key_i(request_i.address[3+:KeyW]), .found_o(on_address)
  );

  ///////////
  // Scans //
  ///////////

  cycle_t since_timer;
  logic expires, timed_out, scans, wakes;

  assign since_timer = time_i - timer_o;

  assign expires   = timer_valid_o && reached(since_timer, '0);
  assign timed_out = reached(time_i, row.deadline);
  assign scans     = step_i.action == DoScan && is_parked && ~|(held_i & warp_i);
  assign wakes     = scans && (has_passed || timed_out);
  assign wake_o    = wakes ? wake_t'{warps: warp_i, lanes: row.lanes, result: 32'(has_passed)} : '0;
  assign to_scan_o = scan_q & ~held_i;

  warps_t done, leaving, passing, due;

  // Warps that leave the scan, that are parked no longer, whose phase ends, and that need another look.
  assign done    = step_i.action == DoFree ? block_i : step_i.action == DoScan ? warp_i : '0;
  assign leaving = step_i.action == DoFree || wakes ? done : '0;
  assign passing = phase_ends_i ? on_address : '0;
  assign due     = expires ? parked_o : step_i.action == DoStart ? parked_o & block_i : '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      parked_o <= '0;
      passed_q <= '0;
      scan_q   <= '0;
    end else begin
      parked_o <= parked_o & ~leaving | (write ? warp_i : '0);
      passed_q <= passed_q & ~leaving | passing | (restores_rest && word.passed[0] ? warp_i : '0);
      scan_q   <= (scan_q | due | passing) & ~done;
    end
  end

  ///////////
  // Timer //
  ///////////

  logic stays_armed, none_left, parks_sooner, scans_sooner;

  assign stays_armed = timer_valid_o && !expires;
  assign none_left   = (step_i.action == DoFree || wakes) && (parked_o & ~done) == '0;

  assign parks_sooner = !reached(since_timer + 32'(request_i.value), '0);
  assign scans_sooner = !reached(row.deadline, timer_o);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      timer_o <= '0;
    end else if (parks_i) begin
      if (!stays_armed || parks_sooner) timer_o <= row_d.deadline;
    end else if (scans && !wakes) begin
      if (!stays_armed || scans_sooner) timer_o <= row.deadline;
    end
    timer_valid_o <= rst_ni && (parks_i || (scans && !wakes) || (stays_armed && !none_left));
  end

  always_comb begin
    saved_o = '0;
    if (saves && command_i.part == PartParked) begin
      saved_o = 64'(row.lanes);
    end else if (saves && command_i.part == PartPark) begin
      saved_o = park_word_t'{time_out: timed_out ? '0 : 32'(CountW'(row.deadline - time_i)), passed: 8'(has_passed),
                             address: 24'(row.key) << 3};
    end
  end

  logic unused;
  assign unused = ^{next_i, step_i, command_i, request_i, word};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      // Only a parked warp can have passed.
      passed_warps_are_parked: assert ((passed_q & ~parked_o) == '0);
      // No wake-up is lost: a warp that has passed has a scan to come, as has any other unless the timer is armed.
      parked_warps_are_watched: assert (((timer_valid_o ? passed_q : parked_o) & ~scan_q & ~held_i) == '0);
    end
  end
`endif
endmodule
