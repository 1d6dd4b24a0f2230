// The verification IP. It comes after cbar.f, of which it needs the package, the include folder and cbar_unit_checker.
+incdir+.
cbar_dpi_pkg.sv
cbar_duties.sv
cbar_monitor.sv
cbar_predictor.sv
