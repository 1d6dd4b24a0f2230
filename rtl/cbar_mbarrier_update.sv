// Works out what one operation does to an mbarrier's word. The outputs show in the next cycle, and then hold.
module cbar_mbarrier_update import cbar_pkg::*; #(
  `include "cbar_config.svh"
) (
  input  logic         clk_i,           // Everything acts on its rising edge.

  input  logic         enable_i,        // Takes an operation.
  input  mbarrier_op_t op_i,            // The operation.
  input  word_t        word_i,          // Its object's word.

  output exception_t   exception_o,     // Its fault or warning, or zero.
  output logic         takes_effect_o,  // There is no fault, though there may be a warning.
  output word_t        word_o,          // The new word.
  output logic         phase_ends_o,    // The phase ends, if it takes effect.
  output logic [20:0]  result_o         // An arrival's token, or whether a wait succeeds.
);
  localparam logic [1:0] SetUp = 2'b10;

  typedef struct packed {
    logic [1:0]  mark;
    logic [20:0] tx;        // Signed.
    logic [19:0] expected;
    logic [19:0] pending;
    logic        phase;
  } object_t;

  object_t object, changed;
  count_t  count, bytes;
  logic inits, invalidates, adds, drops, arrives, completes_tx, transacts, waits, is_set_up;

  assign object    = word_i;
  assign count     = op_i.request.count;
  assign bytes     = op_i.request.value;
  assign is_set_up = object.mark == SetUp;

  assign inits        = op_i.request.opcode == OpMbarInit;
  assign invalidates  = op_i.request.opcode == OpMbarInval;
  assign adds         = op_i.request.opcode == OpMbarAddPending;
  assign drops        = op_i.request.opcode == OpMbarDrop;
  assign arrives      = is_arrival(op_i.request.opcode);
  assign completes_tx = op_i.request.opcode == OpMbarCompleteTx;
  assign transacts    = is_transaction(op_i.request.opcode) || arrives;
  assign waits        = is_poll(op_i.request.opcode);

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

  always_comb begin
    changed = '{mark: SetUp, tx: tx[20:0], expected: expected[19:0], pending: pending[19:0], phase: object.phase};
    if (inits) begin
      changed = '{mark: SetUp, tx: '0, expected: count[19:0], pending: count[19:0], phase: 1'b0};
    end else if (invalidates) begin
      changed = '0;
    end else if (drained) begin
      changed.pending = expected[19:0];
      changed.phase   = !object.phase;
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (op_i.too_late) exception_o <= raise(FaultExitedBlockAccess);
      else if (!usable) exception_o <= raise(FaultMbarrierInvalid);
      else if (out_of_range) exception_o <= raise(FaultMbarrierRange);
      else if (inits && is_set_up) exception_o <= raise(WarnMbarrierReinit);
      else exception_o <= '0;

      word_o         <= changed;
      takes_effect_o <= usable && !out_of_range;
      phase_ends_o   <= drained;
      result_o       <= arrives ? {object.pending, object.phase} : 21'(waits && object.phase != op_i.parity);
    end
  end

  logic unused;
  assign unused = ^op_i;
endmodule
