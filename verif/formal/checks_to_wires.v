// A Yosys technology map. ABC knows only outputs, so each assertion, assumption and cover becomes a wire with its name.
// A check that waits for the clock looks at the values of the cycle that ends, so the clock can be left out.
// The hyphens keep these names apart from any in the sources.
module \$check #(
  parameter FLAVOR = "", FORMAT = "", PRIORITY = 0, ARGS_WIDTH = 0, TRG_ENABLE = 0, TRG_WIDTH = 0, TRG_POLARITY = 0
) (input A, EN, input [TRG_WIDTH-1:0] TRG, input [ARGS_WIDTH-1:0] ARGS);
  if (FLAVOR == "assert") \$assert _TECHMAP_REPLACE_ (.A(A), .EN(EN));
  if (FLAVOR == "cover") \$cover _TECHMAP_REPLACE_ (.A(A), .EN(EN));
endmodule

// The step of an induction supposes an assertion in its first INDUCTION cycles.
module \$assert (input A, EN);
  (* keep, init = 0 *) wire [`INDUCTION-1:0] \_TECHMAP_REPLACE_.age ;
  (* keep *) wire \_TECHMAP_REPLACE_.check-fails = EN && !A;
  (* keep *) wire \_TECHMAP_REPLACE_.check-supposed = !EN || A || \_TECHMAP_REPLACE_.age [`INDUCTION-1];
  \$ff #(.WIDTH(`INDUCTION)) older (.D(~(~\_TECHMAP_REPLACE_.age << 1)), .Q(\_TECHMAP_REPLACE_.age ));
endmodule

module \$assume (input A, EN);
  (* keep *) wire \_TECHMAP_REPLACE_.check-holds = !EN || A;
endmodule

module \$cover (input A, EN);
  (* keep *) wire \_TECHMAP_REPLACE_.check-shows = EN && A;
endmodule
