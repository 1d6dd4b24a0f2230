// A Yosys technology map that gives a flip-flop the assertion `flip_flops_hold`. A proof has one step a cycle and no
// use for the clock pin, so that pin brings the condition: it is high whenever the clock could be stopped.
module \$dff #(parameter WIDTH = 1, CLK_POLARITY = 1) (input CLK, input [WIDTH-1:0] D, output [WIDTH-1:0] Q);
  \$dff #(.WIDTH(WIDTH), .CLK_POLARITY(CLK_POLARITY)) state (.CLK(CLK), .D(D), .Q(Q));
  \$assert \_TECHMAP_REPLACE_.flip_flops_hold (.A(D == Q), .EN(CLK));
endmodule
