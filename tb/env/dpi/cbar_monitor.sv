// Samples a unit's ports at each clock edge for the scoreboard, the coverage and the cycle model, and reports what they
// find with $error. With +cbar_coverage=FILE it writes the coverage of all monitors at the end.
//
//   bind cbar_unit cbar_monitor #(`CBAR_CONFIG) u_monitor (.*);
`include "cbar_unit_ports.svh"

module cbar_monitor import cbar_pkg::*; #(
  parameter int Group   = 0,  // The units of one interconnect share a number, and so a scoreboard. Negative: none.
  parameter bit Predict = 1,  // Also compare every output with the cycle model's.
  `include "cbar_config.svh"
) (`CBAR_UNIT_PORTS(input));
  import cbar_dpi_pkg::*;

  chandle unit;
  string  error, path;
  initial unit = `CBAR_OPEN(Group, Predict);

  // An unknown reset counts as a reset.
  always @(posedge clk_i) begin
    if (unit != null) error = cbar_check(unit, ports_t'(`CBAR_UNIT_INPUTS), ports_t'(`CBAR_UNIT_OUTPUTS));
    if (error != "") $error("%s", error);
  end

  final begin
    error = cbar_finish(unit, time_i);
    if (error != "") $error("%s", error);
    if ($value$plusargs("cbar_coverage=%s", path)) begin
      error = cbar_write_coverage(unit, path);
      if (error != "") $error("%s", error);
    end
    cbar_close(unit);
  end
endmodule
