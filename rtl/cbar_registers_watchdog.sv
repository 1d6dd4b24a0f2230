// Finds a warp that has waited for a whole period, with one timer for all warps. It suspects the warps that wait
// when the timer starts, and starts again as soon as they have all gone on.
module cbar_registers_watchdog import cbar_pkg::*; #(
  parameter int Sms = 4,  // SMs: 1 to 16.
  `include "cbar_config.svh"
) (
  input  logic             clk_i,          // Everything acts on its rising edge.
  input  logic             rst_ni,         // Synchronous, active low.
  input  cycle_t           time_i,         // The cycle number, from a counter whose clock is not gated.

  input  logic             enable_i,       // Low empties the set of suspects.
  input  logic [29:0]      period_i,       // In cycles.
  input  warps_t [Sms-1:0] waiting_i,      // The warps that wait.

  output logic             bark_o,         // A suspect has waited for the whole period.
  output logic [3:0]       sm_o,           // The SM of the lowest suspect at the last bark.
  output logic [5:0]       warp_o,         // Its warp.
  output logic             timer_valid_o,  // There are suspects.
  output cycle_t           timer_o         // Their deadline.
);
  warps_t [Sms-1:0] suspects_q, remaining;
  logic                 any_remain;
  logic [3:0]           first_sm;
  warps_t               first_warps;

  assign remaining = suspects_q & waiting_i;
  assign any_remain = |remaining;
  assign bark_o = enable_i && any_remain && reached(time_i, timer_o);

  always_comb begin
    first_sm = '0;
    first_warps = '0;
    for (int sm = Sms - 1; sm >= 0; sm--) begin
      if (|remaining[sm]) begin
        first_sm = 4'(sm);
        first_warps = remaining[sm];
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || bark_o || !enable_i) begin
      suspects_q <= '0;
      timer_valid_o <= 1'b0;
    end else begin
      suspects_q <= any_remain ? remaining : waiting_i;
      timer_valid_o <= |waiting_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      timer_o <= '0;
      sm_o <= '0;
      warp_o <= '0;
    end else if (bark_o) begin
      sm_o <= first_sm;
      warp_o <= lowest(64'(first_warps));
    end else if (enable_i && !any_remain && (timer_valid_o || |waiting_i)) begin
      timer_o <= time_i + 32'(period_i);
    end
  end
endmodule
