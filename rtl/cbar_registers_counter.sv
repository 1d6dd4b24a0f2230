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
  always_ff @(posedge clk_i) begin
    if (!rst_ni) count_o <= '0;
    else if (preset_i) count_o <= value_i;
    else count_o <= count_o + 32'($countones(events_i));
  end
endmodule
