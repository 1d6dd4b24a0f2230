// Every proof begins with a reset, from any state. Another may come at any time.
module cbar_power_up (
  input logic rst_ni
);
  initial assume (!rst_ni);
endmodule
