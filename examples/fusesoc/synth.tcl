# The Yosys script of the synth target in cbar.core. Edalize writes commands for read_verilog, which cannot read the
# RTL, so their arguments are collected for read_slang.
source edalize_yosys_procs.tcl

set arguments {}
proc read_verilog {language file} { lappend ::arguments $file }
proc verilog_defines {define} { lappend ::arguments $define }
proc verilog_defaults {action args} { lappend ::arguments {*}$args }
proc chparam {action parameter value module} { lappend ::arguments -G $parameter=$value }
set_defines
set_incdirs
set_params
read_files

yosys read_slang --top $top {*}$arguments
yosys synth -top $top
yosys write_verilog -noattr $name.v
