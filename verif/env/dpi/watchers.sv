// Goes on every unit of the example testbench: a predictor beside the unit, and duties that see a mistake on request.
`include "cbar_unit_ports.svh"

module predicted import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (`CBAR_UNIT_PORTS(input));
  struct packed {logic issue_ready, idle, wake_valid; wake_t wake;} model;
  cbar_predictor #(`CBAR_CONFIG) u_predictor (
    .issue_ready_o(model.issue_ready), .wake_valid_o(model.wake_valid), .wake_o(model.wake),
    .command_ready_o(), .event_valid_o(), .event_o(), .fault_valid_o(), .fault_o(), .memory_valid_o(), .memory_o(),
    .up_valid_o(), .up_o(), .down_ready_o(), .begun_o(), .block_reply_valid_o(), .block_reply_o(),
    .named_reply_valid_o(), .named_reply_o(), .waiting_o(), .commit_valid_o(), .commit_o(),
    .idle_o(model.idle), .alarm_valid_o(), .alarm_o(), .*
  );

  always @(posedge clk_i) begin
    if (rst_ni && wake_valid_o && model.wake_valid && model.wake == wake_o && model.idle == idle_o) begin
      $display("predicted a wake with result %0d", wake_o.result);
    end
  end

  bit wrong_slot = $test$plusargs("wrong_slot"), wrong_time = $test$plusargs("wrong_time");
  operation_t issue;
  always_comb begin
    issue = issue_i;
    if (wrong_slot) issue.slot = 1;
  end
  cbar_duties #(`CBAR_CONFIG) u_mistaken (.issue_i(issue), .time_i(wrong_time ? time_i * 2 : time_i), .*);
endmodule

bind cbar_unit predicted #(`CBAR_CONFIG) u_predicted (.*);
