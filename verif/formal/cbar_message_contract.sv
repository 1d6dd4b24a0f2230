// What the cluster table may expect of an up message. The proof `unit_steps` asserts it of each that a unit sends.
module cbar_message_contract import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic clk_i,
  input logic valid_i,
  input up_t  message_i
);
  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      message_is_well_formed: assert (message_i.kind inside {UpJoin, UpArrive} || (message_i.kind <= UpLeave &&
                                      !message_i.arrived && !message_i.group_arrived && !message_i.exited));
    end
  end
endmodule
