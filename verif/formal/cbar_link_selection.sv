// Follows the messages of one arbitrary up link from their queue into the cluster table.
module cbar_link_selection import cbar_pkg::*; #(
  parameter int Links = 16,  // A power of two.
  `include "cbar_config.svh"
) (
  input logic clk_i,
  input logic rst_ni
);
  (* anyconst *) logic [$clog2(Links)-1:0] link;

  cbar_select_contract u_select (
    .clk_i, .rst_ni, .select_i(u_cluster_table.select_i), .message_valid_i(u_cluster_table.message_valid_i)
  );

  logic [Links-1:0] pops;
  up_t              popped_q;
  cluster_t         selected_q;
  logic has_popped_q, executes;

  for (genvar l = 0; l < Links; l++) begin : g_link
    assign pops[l] = g_queues.g_link[l].u_queue.pop_i;
  end

  assign executes = u_cluster_table.message_valid_i && u_cluster_table.link_i == LinkW'(link);

  always_ff @(posedge clk_i) begin
    has_popped_q <= rst_ni && pops[link];
    popped_q     <= g_queues.heads[link];
    selected_q   <= u_cluster_table.select_cluster_i;
    if (rst_ni) begin
      message_executes_with_its_link: assert (executes == has_popped_q);
      if (executes) begin
        message_executes_whole: assert (u_cluster_table.message_i == popped_q && selected_q == popped_q.cluster);
      end

      last_link_is_served: cover (executes && link == Links - 1);
    end
  end
endmodule
