// The functions of libcbar_dpi, which dpi.h describes.
package cbar_dpi_pkg;
  // Holds a unit's inputs, or its outputs, at the largest sizes.
  typedef bit [2047:0] ports_t;

  import "DPI-C" function chandle cbar_open(string name, int group, int predict, int lanes, int warps, int slots,
                                            int block_warps, int switches, int queue_depth, int sync_masks,
                                            int input_bits, int output_bits);
  import "DPI-C" function void cbar_close(chandle unit);
  import "DPI-C" function string cbar_check(chandle unit, ports_t inputs, ports_t outputs);
  import "DPI-C" function string cbar_predict(chandle unit, ports_t inputs, output ports_t outputs);
  import "DPI-C" function string cbar_finish(chandle unit, int unsigned cycle);
  import "DPI-C" function string cbar_write_coverage(chandle unit, string path);
endpackage
