// Turns what software has written into a command for one unit, and follows it to the event that answers it.
module cbar_registers_control import cbar_pkg::*; #(
  parameter int Sms = 4,  // SMs: 1 to 16.
  `include "cbar_config.svh"
) (
  input  logic             clk_i,          // Everything acts on its rising edge.
  input  logic             rst_ni,         // Synchronous, active low.

  // Software's side.
  input  logic             start_i,        // It writes a command.
  input  command_e         kind_i,         // Of this kind.
  input  logic [3:0]       sm_i,           // For this SM.
  input  logic [4:0]       slot_i,         // And this slot.
  output logic             pending_o,      // The unit has yet to take it.
  output logic             awaiting_o,     // Some slot has yet to answer.
  output word_t            saved_o,        // The last word that the selected slot has saved.

  // The units.
  output logic [Sms-1:0]   valid_o,        // Offers the command to one.
  output command_e         kind_o,         // Its kind. Its other fields come straight from the registers.
  input  logic [Sms-1:0]   ready_i,        // A unit would take it.
  input  logic [Sms-1:0]   event_valid_i,  // A unit reports an event.
  input  event_t [Sms-1:0] event_i         // The event.
);
  logic             pending_q, taken, has_answer;
  slots_t [Sms-1:0] awaited_q;
  slot_t            slot;

  assign slot       = SlotW'(slot_i);
  assign pending_o  = pending_q && 32'(sm_i) < Sms && 32'(slot_i) < Slots;
  assign valid_o    = pending_o ? Sms'(1) << sm_i : '0;
  assign taken      = |(valid_o & ready_i);
  assign has_answer = !(kind_o inside {CmdLoad, CmdRestore}) && (HasContexts || kind_o != CmdSave);
  assign awaiting_o = awaited_q != '0;

  always_ff @(posedge clk_i) begin
    if (start_i) kind_o <= kind_i;
    pending_q <= rst_ni && (start_i || pending_o && !taken);

    for (int sm = 0; sm < Sms; sm++) begin
      if (event_valid_i[sm]) begin
        awaited_q[sm][event_i[sm].slot] <= 1'b0;
        if (event_i[sm].kind == EventSaved && sm_i == 4'(sm) && slot_i == 5'(event_i[sm].slot)) begin
          saved_o <= event_i[sm].data;
        end
      end
      if (valid_o[sm] && ready_i[sm] && has_answer) awaited_q[sm][slot] <= 1'b1;
    end

    if (!rst_ni) begin
      kind_o    <= CmdLaunch;
      awaited_q <= '0;
      saved_o   <= '0;
    end
  end
endmodule
