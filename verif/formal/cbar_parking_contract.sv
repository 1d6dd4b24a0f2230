// What the parked waits may expect of the mbarrier engine and the context port. The proof `unit_steps` asserts it.
module cbar_parking_contract import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic   clk_i,
  input logic   rst_ni,
  input step_t  step_i,
  input warps_t warp_i,
  input warps_t block_i,
  input warps_t held_i,
  input warps_t parked_i,
  input logic   parks_i,
  input count_t time_out_i,
  input logic   phase_ends_i
);
  warps_t stay_held_q;

  always_ff @(posedge clk_i) begin
    stay_held_q <= !rst_ni ? '0 : step_i.action inside {DoStart, DoFree} ? held_i & ~block_i : held_i;
    if (rst_ni) begin
      if (parks_i || phase_ends_i) begin
        step_parks_for_an_mbarrier: assert (step_i.action == DoMbarrier &&
                                            (!parks_i || ((parked_i & warp_i) == '0 && time_out_i != '0)));
      end
      step_holds_until_start: assert ((stay_held_q & ~held_i) == '0);
    end
  end
endmodule
