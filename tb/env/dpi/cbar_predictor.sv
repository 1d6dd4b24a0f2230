// The cycle model with the ports of cbar_unit: beside a unit, for checks of your own, or in its place.
// An input that breaks a duty is reported with $error, and stops it until the next reset.
`include "cbar_unit_ports.svh"

module cbar_predictor import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (`CBAR_UNIT_PORTS(output));
  import cbar_dpi_pkg::*;

  chandle unit;
  initial unit = `CBAR_OPEN(-1, 1);
  final cbar_close(unit);

  string  error;
  ports_t shown, shown_q;
  assign `CBAR_UNIT_OUTPUTS = shown_q[$bits(`CBAR_UNIT_OUTPUTS)-1:0];

  always @(posedge clk_i) begin
    if (unit != null) error = cbar_predict(unit, ports_t'(`CBAR_UNIT_INPUTS), shown);
    if (error != "") $error("%s", error);
    shown_q <= shown;
  end
endmodule
