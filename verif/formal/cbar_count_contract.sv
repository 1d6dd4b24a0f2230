// What the lane gather promises the named barriers, which assume it: it lets no bad count through.
module cbar_count_contract (
  input logic              clk_i,
  input logic              rst_ni,
  input logic              arrives_i,
  input cbar_pkg::gather_t arrival_i
);
  always_ff @(posedge clk_i) begin
    if (rst_ni && arrives_i) begin
      arrival_has_a_good_count: assert (arrival_i.target <= cbar_pkg::BlockWarps &&
                                        (arrival_i.target != '0 || arrival_i.opcode != cbar_pkg::OpArrive));
    end
  end
endmodule
