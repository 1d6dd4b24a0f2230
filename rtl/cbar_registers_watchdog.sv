// Finds a warp that has waited for a whole period, with one timer for all warps. It suspects the warps that wait
// when the timer starts, and starts again as soon as they have all gone on.
module cbar_registers_watchdog #(
    parameter int Sms = 4
) (
    input logic             clk_i,
    input logic             rst_ni,
    input cbar_pkg::cycle_t time_i,

    input logic                           enable_i,
    input logic [29:0]                    period_i,
    input logic [Sms*cbar_pkg::Warps-1:0] waiting_i,

    output logic             bark_o,
    output logic [3:0]       sm_o,  // The lowest suspect of the last bark.
    output logic [5:0]       warp_o,
    output logic             alarm_valid_o,
    output cbar_pkg::cycle_t alarm_o
);
  localparam int Warps = cbar_pkg::Warps;

  logic [Sms*Warps-1:0] suspects_q, remaining;
  logic any_remain;
  logic [3:0] first_sm;
  cbar_pkg::warps_t first_warps;

  assign remaining = suspects_q & waiting_i;
  assign any_remain = |remaining;
  assign bark_o = enable_i && any_remain && cbar_pkg::reached(time_i, alarm_o);

  always_comb begin
    first_sm = '0;
    first_warps = '0;
    for (int sm = Sms - 1; sm >= 0; sm--) begin
      if (|remaining[sm*Warps+:Warps]) begin
        first_sm = 4'(sm);
        first_warps = remaining[sm*Warps+:Warps];
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || bark_o || !enable_i) begin
      suspects_q <= '0;
      alarm_valid_o <= 1'b0;
    end else begin
      suspects_q <= any_remain ? remaining : waiting_i;
      alarm_valid_o <= |waiting_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      alarm_o <= '0;
      sm_o <= '0;
      warp_o <= '0;
    end else if (bark_o) begin
      sm_o <= first_sm;
      warp_o <= cbar_pkg::lowest(64'(first_warps));
    end else if (enable_i && !any_remain && (alarm_valid_o || |waiting_i)) begin
      alarm_o <= time_i + 32'(period_i);
    end
  end
endmodule
