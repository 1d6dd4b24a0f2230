// Counts events, of which each SM may have one in a cycle. The count wraps.
module cbar_registers_counter #(
    parameter int Sms = 4
) (
    input  logic           clk_i,
    input  logic           rst_ni,
    input  logic [Sms-1:0] events_i,
    output logic [31:0]    count_o
);
  always_ff @(posedge clk_i) begin
    if (!rst_ni) count_o <= '0;
    else count_o <= count_o + 32'($countones(events_i));
  end
endmodule
