// A Yosys technology map. ABC knows only outputs, so each assertion and each cover becomes a wire with its name.
module \$assert (input A, EN);
  (* keep *) wire \_TECHMAP_REPLACE_.fails = EN && !A;
endmodule

module \$cover (input A, EN);
  (* keep *) wire \_TECHMAP_REPLACE_.shows = EN && A;
endmodule
