// Every file of the design, packages first. Paths are relative to this file, as `-F` reads them.
+incdir+.
cbar_pkg.sv
cbar_registers_pkg.sv

// Cells that a technology may replace, and small building blocks.
cbar_ram.sv
cbar_clock_gate.sv
cbar_parity_ram.sv
cbar_fifo.sv
cbar_operand_queue.sv
cbar_round_robin.sv
cbar_warp_cam.sv
cbar_size_check.sv

// The unit.
cbar_inbox.sv
cbar_sequencer.sv
cbar_context_port.sv
cbar_live_lanes.sv
cbar_lane_gather.sv
cbar_sync_masks.sv
cbar_warp_sync.sv
cbar_named_totals.sv
cbar_named_barriers.sv
cbar_cluster_barrier.sv
cbar_mbarrier_queue.sv
cbar_mbarrier_update.sv
cbar_mbarrier_engine.sv
cbar_parked_waits.sv
cbar_outbox.sv
cbar_fault_report.sv
cbar_unit_checker.sv
cbar_unit.sv

// The interconnect.
cbar_cluster_status.sv
cbar_cluster_table.sv
cbar_multicast.sv
cbar_interconnect.sv
cbar_pipeline.sv
cbar_link.sv

// The registers.
cbar_registers_apb.sv
cbar_registers_control.sv
cbar_registers_counter.sv
cbar_registers_faults.sv
cbar_registers_snapshot.sv
cbar_registers_watchdog.sv
cbar_registers.sv

cbar_top.sv
