// What one operation does to an mbarrier's word. Combinational; all outputs are zero unless it is enabled.
module cbar_mbarrier_update (
  input  logic                   enable_i,
  input  cbar_pkg::mbarrier_op_t op_i,
  input  cbar_pkg::word_t        word_i,

  output cbar_pkg::verdict_t     verdict_o,
  output cbar_pkg::word_t        word_o,
  output logic                   phase_ends_o,
  output logic [31:0]            result_o       // An arrival's token, or whether a wait succeeds.
);
  localparam logic [1:0]  SetUp = 2'b10;
  localparam logic [23:0] Limit = 24'hF_FFFF;

  typedef struct packed {
    logic [1:0]  mark;
    logic [20:0] tx;        // Signed.
    logic [19:0] expected;
    logic [19:0] pending;
    logic        phase;
  } object_t;

  object_t object, changed;
  logic [19:0] count, bytes;
  logic [20:0] pending, expected;  // The extra bit is a borrow or a carry.
  logic [21:0] tx;
  logic inits, adds, drops, arrives, completes_tx, transacts, waits, drained, out_of_range;

  assign object = word_i;
  assign count  = 20'(op_i.errand.count);
  assign bytes  = 20'(op_i.errand.value);

  assign inits        = op_i.errand.opcode == cbar_pkg::OpMbarInit;
  assign adds         = op_i.errand.opcode == cbar_pkg::OpMbarAddPending;
  assign drops        = op_i.errand.opcode == cbar_pkg::OpMbarDrop;
  assign arrives      = op_i.errand.opcode == cbar_pkg::OpMbarArrive || drops;
  assign completes_tx = op_i.errand.opcode == cbar_pkg::OpMbarCompleteTx;
  assign transacts    = op_i.errand.opcode == cbar_pkg::OpMbarExpectTx || completes_tx || arrives;
  assign waits        = op_i.errand.opcode >= cbar_pkg::OpMbarTestWait;

  assign pending  = arrives ? 21'(object.pending) - 21'(count) : 21'(object.pending) + (adds ? 21'(count) : '0);
  assign expected = 21'(object.expected) - (drops ? 21'(count) : '0);
  assign tx       = {object.tx[20], object.tx} + (completes_tx ? -(22'(bytes)) : transacts ? 22'(bytes) : '0);
  assign drained  = transacts && pending == '0 && tx == '0;

  assign out_of_range =
      ((inits || adds || arrives) && (op_i.errand.count == '0 || op_i.errand.count > Limit)) ||
      (transacts && (op_i.errand.value > Limit || tx[21] != tx[20] || (tx[20] && tx[19:0] == '0))) ||
      pending[20] || expected[20] || (arrives && op_i.no_complete && drained);

  always_comb begin
    changed = {SetUp, tx[20:0], expected[19:0], drained ? expected[19:0] : pending[19:0], object.phase != drained};
    if (inits) changed = {SetUp, 21'd0, count, count, 1'b0};
    if (op_i.errand.opcode == cbar_pkg::OpMbarInval) changed = '0;
  end

  always_comb begin
    verdict_o    = '0;
    word_o       = '0;
    phase_ends_o = 1'b0;
    result_o     = '0;
    if (enable_i) begin
      word_o = changed;
      if (arrives) result_o = 32'({object.pending, object.phase});
      if (waits) result_o = 32'(object.phase != op_i.parity);

      if (!inits && object.mark != SetUp) verdict_o = {1'b1, cbar_pkg::FaultMbarrierInvalid};
      else if (out_of_range) verdict_o = {1'b1, cbar_pkg::FaultMbarrierRange};
      else if (inits && object.mark == SetUp) verdict_o = {1'b1, cbar_pkg::WarnMbarrierReinit};
      else phase_ends_o = drained;
    end
  end

  logic unused;
  assign unused = ^op_i;
endmodule
