// Works out what one operation does to an mbarrier's word. The outputs show in the next cycle, and then hold.
module cbar_mbarrier_update (
  input  logic                   clk_i,

  input  logic                   enable_i,
  input  cbar_pkg::mbarrier_op_t op_i,
  input  cbar_pkg::word_t        word_i,

  output cbar_pkg::verdict_t     verdict_o,
  output logic                   takes_effect_o,  // There is no fault, though there may be a warning.
  output cbar_pkg::word_t        word_o,
  output logic                   phase_ends_o,    // If it takes effect.
  output logic [20:0]            result_o         // An arrival's token, or whether a wait succeeds.
);
  localparam logic [1:0] SetUp = 2'b10;

  typedef struct packed {
    logic [1:0]  mark;
    logic [20:0] tx;        // Signed.
    logic [19:0] expected;
    logic [19:0] pending;
    logic        phase;
  } object_t;

  object_t          object;
  cbar_pkg::count_t count, bytes;
  logic inits, invalidates, adds, drops, arrives, completes_tx, transacts, waits, is_set_up;

  assign object    = word_i;
  assign count     = op_i.errand.count;
  assign bytes     = op_i.errand.value;
  assign is_set_up = object.mark == SetUp;

  assign inits        = op_i.errand.opcode == cbar_pkg::OpMbarInit;
  assign invalidates  = op_i.errand.opcode == cbar_pkg::OpMbarInval;
  assign adds         = op_i.errand.opcode == cbar_pkg::OpMbarAddPending;
  assign drops        = op_i.errand.opcode == cbar_pkg::OpMbarDrop;
  assign arrives      = op_i.errand.opcode == cbar_pkg::OpMbarArrive || drops;
  assign completes_tx = op_i.errand.opcode == cbar_pkg::OpMbarCompleteTx;
  assign transacts    = op_i.errand.opcode == cbar_pkg::OpMbarExpectTx || completes_tx || arrives;
  assign waits        = op_i.errand.opcode >= cbar_pkg::OpMbarTestWait;

  logic [20:0] pending, expected;  // The extra bit is a borrow or a carry.
  logic [21:0] tx, addend;
  logic drained, out_of_range, usable;

  always_comb begin
    {pending, expected, tx, addend, drained, out_of_range} = '0;
    if (enable_i) begin
      // Subtracting is adding the complement and a carry, so that each field has one adder.
      addend   = completes_tx ? ~(22'(bytes[19:0])) : transacts ? 22'(bytes[19:0]) : '0;
      tx       = {object.tx[20], object.tx} + addend + 22'(completes_tx);
      pending  = 21'(object.pending) + (arrives ? ~(21'(count[19:0])) : adds ? 21'(count[19:0]) : '0) + 21'(arrives);
      expected = 21'(object.expected) - (drops ? 21'(count[19:0]) : '0);

      // A sum is zero if each bit carries exactly when the next needs it to. That test need not wait for the adder.
      drained = transacts && object.pending == (arrives ? count[19:0] : '0) &&
                (object.tx ^ addend[20:0]) == {object.tx[19:0] | addend[19:0], completes_tx};

      out_of_range = ((inits || adds || arrives) && (count == '0 || count[23:20] != '0)) ||
                     (transacts && (bytes[23:20] != '0 || tx[21] != tx[20] || (tx[20] && tx[19:0] == '0))) ||
                     pending[20] || expected[20] || (arrives && op_i.no_complete && drained);
    end
  end

  assign usable = !op_i.too_late && (inits || is_set_up);

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (op_i.too_late) verdict_o <= {1'b1, cbar_pkg::FaultExitedBlockAccess};
      else if (!usable) verdict_o <= {1'b1, cbar_pkg::FaultMbarrierInvalid};
      else if (out_of_range) verdict_o <= {1'b1, cbar_pkg::FaultMbarrierRange};
      else if (inits && is_set_up) verdict_o <= {1'b1, cbar_pkg::WarnMbarrierReinit};
      else verdict_o <= '0;

      if (inits) word_o <= {SetUp, 21'd0, count[19:0], count[19:0], 1'b0};
      else if (invalidates) word_o <= '0;
      else if (drained) word_o <= {SetUp, 21'd0, expected[19:0], expected[19:0], !object.phase};
      else word_o <= {SetUp, tx[20:0], expected[19:0], pending[19:0], object.phase};

      takes_effect_o <= usable && !out_of_range;
      phase_ends_o   <= drained;
      result_o       <= arrives ? {object.pending, object.phase} : 21'(waits && object.phase != op_i.parity);
    end
  end

  logic unused;
  assign unused = ^op_i;
endmodule
