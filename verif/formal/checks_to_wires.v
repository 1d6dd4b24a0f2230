// A Yosys technology map. ABC knows only outputs, so each assertion and each cover becomes a wire with its name. A
// check that waits for the clock looks at the values of the cycle that ends, so the clock can be left out.
module \$check #(
  parameter FLAVOR = "", FORMAT = "", PRIORITY = 0, ARGS_WIDTH = 0, TRG_ENABLE = 0, TRG_WIDTH = 0, TRG_POLARITY = 0
) (input A, EN, input [TRG_WIDTH-1:0] TRG, input [ARGS_WIDTH-1:0] ARGS);
  if (FLAVOR == "assume") \$assume holds (.A(A), .EN(EN));
  if (FLAVOR == "assert") \$assert _TECHMAP_REPLACE_ (.A(A), .EN(EN));
  if (FLAVOR == "cover") \$cover _TECHMAP_REPLACE_ (.A(A), .EN(EN));
endmodule

module \$assert (input A, EN);
  (* keep *) wire \_TECHMAP_REPLACE_.fails = EN && !A;
endmodule

module \$cover (input A, EN);
  (* keep *) wire \_TECHMAP_REPLACE_.shows = EN && A;
endmodule
