// The barrier hardware alone, in plain SystemVerilog. Two SMs run a cluster of two blocks, each of two warps, through
// a named barrier, the cluster barrier and a remote mbarrier arrival. docs/integration.md has the commands.
module testbench;
  import cbar_pkg::*;

  localparam int     Sms       = 2;
  localparam warps_t BlockMask = 3;  // Each block is warps 0 and 1 of its SM, in slot 0.
  localparam int     Mbarrier  = 8;  // An offset in shared memory.
  localparam int     LastCycle = 500;

  logic   clk = 0, rst_n = 0;
  cycle_t now = 0;

  logic [Sms-1:0]              issue_valid = 0, command_valid = 0, word_valid = 0;
  logic [Sms-1:0]              issue_ready, command_ready, wake_valid, event_valid, fault_valid, memory_valid;
  logic [Sms*OperationW-1:0]   issue = 0;
  logic [Sms*CommandW-1:0]     command = 0;
  logic [Sms*64-1:0]           word = 0;
  logic [Sms*WakeW-1:0]        wake;
  logic [Sms*EventW-1:0]       slot_event;
  logic [Sms*WordRequestW-1:0] memory;
  logic                        psel = 0, penable = 0, pready;
  logic [31:0]                 prdata;

`ifdef __ICARUS__
  cbar_top u_cbar (  // Exported Verilog has its sizes built in.
`else
  cbar_top #(.Sms(Sms)) u_cbar (
`endif
    .clk_i(clk), .rst_ni(rst_n), .clock_gating_i(1'b1), .time_i(now),
    .issue_valid_i(issue_valid), .issue_ready_o(issue_ready), .issue_i(issue), .wake_valid_o(wake_valid), .wake_o(wake),
    .command_valid_i(command_valid), .command_ready_o(command_ready), .command_i(command),
    .event_valid_o(event_valid), .event_o(slot_event), .fault_valid_o(fault_valid), .fault_o(),
    .memory_valid_o(memory_valid), .memory_ready_i({Sms{1'b1}}), .memory_o(memory),
    .word_valid_i(word_valid), .word_i(word),
    .psel_i(psel), .penable_i(penable), .pwrite_i(1'b0), .pstrb_i(4'h0), .paddr_i(12'h004), .pwdata_i(32'h0),
    .pready_o(pready), .pslverr_o(), .prdata_o(prdata), .interrupt_o(),
    .stall_up_i({Sms{1'b0}}), .stall_down_i({Sms{1'b0}}), .waiting_o(), .commit_valid_o(), .commit_o(),
    .idle_o(), .alarm_valid_o(), .alarm_o(), .shared_idle_o(), .shared_alarm_valid_o(), .shared_alarm_o()
  );

  initial forever #5 clk = !clk;

  ////////////////////////////////
  // What each SM has to answer //
  ////////////////////////////////

  warps_t      stopped [Sms];   // Warps that await a wake.
  logic [31:0] result [Sms];    // Of the last wake.
  cycle_t      latency [Sms];   // From the last operation of any SM to that wake.
  logic [3:0]  events [Sms];    // A bit for each kind that has come.
  word_t       shared [Sms];    // The one word of shared memory that is used.
  cycle_t      last_issue;

  task automatic listen(input int sm);
    wake_t         woken;
    event_t        told;
    word_request_t access;
    woken  = wake[sm*WakeW+:WakeW];
    told   = slot_event[sm*EventW+:EventW];
    access = memory[sm*WordRequestW+:WordRequestW];

    if (fault_valid[sm] !== 1'b0) $fatal(1, "SM %0d reports a fault", sm);
    if (event_valid[sm]) events[sm] = events[sm] | 4'd1 << told.kind;
    if (wake_valid[sm]) begin
      stopped[sm] = stopped[sm] & ~woken.warps;
      result[sm]  = woken.result;
      latency[sm] = now - last_issue;
    end

    // Memory answers a read in the next cycle.
    word_valid[sm]  <= memory_valid[sm] && !access.write;
    word[sm*64+:64] <= shared[sm];
    if (memory_valid[sm] && access.write) shared[sm] = access.data;
  endtask

  //////////////////
  // What it asks //
  //////////////////

  task automatic command_all(input command_e kind);
    command_t sent;
    place_t   place;
    for (int sm = 0; sm < Sms; sm++) begin
      place              = '0;
      place.rank         = RankW'(sm);
      place.cluster_size = SizeW'(Sms);
      place.group_size   = 1;
      place.warps        = BlockMask;
      sent               = '0;
      sent.kind          = kind;
      sent.place         = place;
      sent.data          = '1;  // The last warp has all its lanes.
      command[sm*CommandW+:CommandW] <= sent;
      command_valid[sm]              <= 1'b1;
    end
  endtask

  // All lanes of a warp issue an operation. Operands that it does not use are ignored.
  task automatic send(input int sm, input int warp, input opcode_e opcode);
    operation_t op;
    op         = '0;
    op.opcode  = opcode;
    op.warp    = WarpW'(warp);
    op.lanes   = '1;
    op.mask    = 'b111;  // Three lanes vote true.
    op.address = AddressW'(Mbarrier);
    op.count   = 1;
    op.value   = opcode == OpMbarTryWait ? 1000 : 0;
    issue[sm*OperationW+:OperationW] <= op;
    issue_valid[sm]                  <= 1'b1;
    stopped[sm] = stopped[sm] | Warps'(1) << warp;
  endtask

  task automatic check(input string what, input logic [31:0] found, input logic [31:0] expected);
    if (found !== expected) $fatal(1, "%s: %0d, not %0d", what, found, expected);
    $display("%s: %0d", what, found);
  endtask

  ////////////////
  // The script //
  ////////////////

  int   line = 0;
  logic done;  // A line that clears this runs again in the next cycle.

  task automatic await_event(input event_e kind);
    done = (events[0] & events[1] & 4'd1 << kind) != 0;
  endtask

  task automatic run_line;
    done = 1;
    case (line)
      0:  command_all(CmdLaunch);
      1:  await_event(EventStarted);

      // A named barrier with a reduction.
      2:  send(0, 0, OpRedPopc);
      3:  send(0, 1, OpRedPopc);
      4:  done = stopped[0] == 0;
      5:  check("cycles from the last arrival at a named barrier", latency[0], 3);
      6:  check("lanes that voted true", result[0], 6);

      // The cluster barrier. One warp waits at it, and the last is late.
      7:  send(0, 0, OpClusterArrive);
      8:  send(0, 1, OpClusterArrive);
      9:  send(1, 0, OpClusterArrive);
      10: done = stopped[0] == 0;
      11: send(0, 0, OpClusterWait);
      12: done = now - last_issue > 20;
      13: check("warps that the cluster barrier holds", 32'(stopped[0]), 1);
      14: send(1, 1, OpClusterArrive);
      15: done = stopped[0] == 0;
      16: check("cycles from the last arrival at the cluster barrier", latency[0], 9);

      // A warp of rank 0 sleeps on its mbarrier until rank 1 arrives there.
      17: send(0, 0, OpMbarInit);
      18: done = stopped[0] == 0;
      19: send(0, 0, OpMbarTryWait);
      20: done = now - last_issue > 20;
      21: check("warps that are parked", 32'(stopped[0]), 1);
      22: send(1, 0, OpMbarArrive);
      23: done = stopped[0] == 0;
      24: check("result of the try_wait", result[0], 1);

      // A read of DEVICE_SIZES.
      25: psel <= 1'b1;
      26: begin
        done = pready;
        psel    <= !pready;
        penable <= !pready;
        if (pready) check("SMs according to the registers", 32'(prdata[4:0]), Sms);
      end

      // The warps exit, and the dispatcher takes the slots back.
      27, 28, 29, 30: send((line - 27) / 2, line % 2, OpExit);
      31: command_all(CmdQuiesce);
      32: await_event(EventQuiet);
      33: command_all(CmdFree);
      34: await_event(EventFreed);
      default: begin
        $display("PASSED in %0d cycles", now);
        $finish;
      end
    endcase
    if (done) line++;
  endtask

  always @(posedge clk) begin
    now   <= now + 1;
    rst_n <= now >= 2;
    if (now > LastCycle) $fatal(1, "line %0d of the script never ended", line);
    if (!rst_n) begin
      for (int sm = 0; sm < Sms; sm++) begin
        stopped[sm] = 0;
        events[sm]  = 0;
        shared[sm]  = 0;
      end
    end else begin
      for (int sm = 0; sm < Sms; sm++) listen(sm);
      if ((issue_valid & issue_ready) != 0) last_issue = now;

      // An offer stands until it is taken, and the script waits for that.
      issue_valid   <= issue_valid & ~issue_ready;
      command_valid <= command_valid & ~command_ready;
      if ((issue_valid & ~issue_ready) == 0 && (command_valid & ~command_ready) == 0) run_line;
    end
  end
endmodule
