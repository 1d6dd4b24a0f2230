// Puts the verification IP on every unit of a testbench. docs/integration.md has the commands.
bind cbar_unit cbar_duties #(`CBAR_CONFIG) u_duties (.*);
bind cbar_unit cbar_monitor #(`CBAR_CONFIG) u_monitor (.*);
