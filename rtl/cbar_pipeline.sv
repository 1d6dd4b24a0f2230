// Register stages on a valid/ready path. Each is a queue of two, so valid, ready and data all come from flip-flops and
// a message can move on in every cycle. Without stages it is wires.
module cbar_pipeline #(
  parameter int Width  = 1,  // Bits in a message.
  parameter int Stages = 1   // Each adds a cycle.
) (
  input  logic             clk_i,    // Everything acts on its rising edge.
  input  logic             rst_ni,   // Synchronous, active low.

  input  logic             valid_i,  // The sender offers a message.
  output logic             ready_o,  // The first stage takes it.
  input  logic [Width-1:0] data_i,   // The message.

  output logic             valid_o,  // The last stage offers a message.
  input  logic             ready_i,  // The receiver takes it.
  output logic [Width-1:0] data_o,   // The message.

  output logic             empty_o   // No stage holds one.
);
  if (Stages == 0) begin : g_wires
    logic unused;

    assign valid_o = valid_i;
    assign ready_o = ready_i;
    assign data_o  = data_i;
    assign empty_o = 1'b1;
    assign unused  = ^{clk_i, rst_ni};
  end else begin : g_stages
    // Element s is the input of stage s.
    logic [Stages:0]  valid, ready;
    logic [Width-1:0] data [Stages+1];

    for (genvar s = 0; s < Stages; s++) begin : g_stage
      cbar_fifo #(.Width(Width), .Depth(2)) u_queue (
        .clk_i, .rst_ni,
        .reserve_i(1'b0), .ready_o(ready[s]), .push_i(valid[s] && ready[s]), .data_i(data[s]),
        .valid_o(valid[s+1]), .head_o(data[s+1]), .pop_i(valid[s+1] && ready[s+1])
      );
    end

    assign valid[0]      = valid_i;
    assign data[0]       = data_i;
    assign ready[Stages] = ready_i;
    assign ready_o       = ready[0];
    assign valid_o       = valid[Stages];
    assign data_o        = data[Stages];
    assign empty_o       = valid[Stages:1] == '0;
  end
endmodule
