// What the mbarrier engine may expect of the choice of steps. The proof `unit_queues` asserts it of the whole unit.
module cbar_mbarrier_contract import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input logic  clk_i,
  input logic  rst_ni,
  input step_t step_i,
  input logic  executing_i,
  input logic  done_i,
  input logic  room_i,
  input logic  due_i
);
  logic had_room_q, was_due_q, enters;

  assign enters = step_i.action == DoMbarrierIssue || step_i.action == DoRemote;

  always_ff @(posedge clk_i) begin
    had_room_q <= rst_ni && room_i;
    was_due_q  <= rst_ni && due_i && !done_i;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      mbarrier_step_was_eligible: assert ((!enters || (had_room_q && executing_i)) &&
                                          (!done_i || (was_due_q && executing_i)) &&
                                          (step_i.action != DoMbarrier || done_i));
    end
  end
endmodule
