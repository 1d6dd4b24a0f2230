// Asserts at a unit's ports what its SM must keep to. It needs no DPI-C, so it also serves a netlist or an emulator.
//
//   bind cbar_unit cbar_duties #(`CBAR_CONFIG) u_duties (.*);
`include "cbar_unit_ports.svh"

module cbar_duties import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (`CBAR_UNIT_PORTS(input));
  cbar_unit_checker #(`CBAR_CONFIG) u_checker (
    .clk_i, .rst_ni, .issue_i, .command_i, .word_valid_i, .probe_i,
    .probe_valid_i      (HasSnapshots && probe_valid_i),
    .issued_i           (issue_valid_i && issue_ready_o),
    .wake_i             (wake_valid_o ? wake_o : '0),
    .commanded_i        (command_valid_i && command_ready_o && (HasContexts || !needs_contexts(command_i.kind))),
    .event_valid_i      (event_valid_o),
    .event_i            (event_o),
    .read_taken_i       (memory_valid_o && memory_ready_i && !memory_o.write),
    .block_reply_valid_i(block_reply_valid_o)
  );

  cycle_t time_q;
  always_ff @(posedge clk_i) time_q <= time_i;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      sm_drives_known_handshakes: assert (!$isunknown({issue_valid_i, command_valid_i, memory_ready_i, word_valid_i,
                                                       up_ready_i, down_valid_i, probe_valid_i}));
      // The clock may stop only while the unit is idle.
      sm_counts_every_cycle: assert (idle_o || time_i == time_q + 1);
    end
  end
endmodule
