// Bound into every RAM. With +upset=N +only=NAME, one read in N of the RAMs of that name finds a bit of its row
// flipped, until that is noticed.
module ram_upset #(
  parameter int Width = 1
) ();
  localparam string Suffix = ".u_ram.u_upset";

  int    every = 0;
  string only, path = $sformatf("%m");

  initial begin
    if ($value$plusargs("only=%s", only)) begin
      only = {only, Suffix};
      if (path.substr(path.len() - only.len(), path.len() - 1) == only) void'($value$plusargs("upset=%d", every));
    end
  end

  always @(negedge cbar_ram.clk_i) begin
    if (every != 0 && cbar_ram.read_i && !vector_bench.parity_error_o && $urandom % every == 0) begin
      cbar_ram.rows_q[cbar_ram.read_row_i] <= cbar_ram.rows_q[cbar_ram.read_row_i] ^ Width'(1) << $urandom % Width;
    end
  end
endmodule

bind cbar_ram ram_upset #(.Width(Width)) u_upset ();
