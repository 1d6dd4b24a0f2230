// Counts events, of which each SM may have one in a cycle. The count wraps.
module cbar_registers_counter #(
  parameter int Sms = 4   // SMs: 1 to 16.
) (
  input  logic           clk_i,     // Everything acts on its rising edge.
  input  logic           rst_ni,    // Synchronous, active low.
  input  logic [Sms-1:0] events_i,  // One bit for each SM.
  input  logic           preset_i,  // Sets the count.
  input  logic [31:0]    value_i,   // To this.
  output logic [31:0]    count_o    // The events since then, or since reset.
);
  // The events reach only the low bits, so the others need no more than an incrementer, which works meanwhile.
  localparam int LowW = $clog2(Sms + 1);

  logic [LowW:0] low;

  assign low = (LowW + 1)'(count_o[LowW-1:0]) + (LowW + 1)'($countones(events_i));

  always_ff @(posedge clk_i) begin
    if (!rst_ni) count_o <= '0;
    else if (preset_i) count_o <= value_i;
    else count_o <= {low[LowW] ? count_o[31:LowW] + 1'b1 : count_o[31:LowW], low[LowW-1:0]};
  end
endmodule
