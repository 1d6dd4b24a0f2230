// Takes the place of fst_writer.cpp where Verilator no longer ships GTKWave's FST library.
#include "tb/env/files/input_error.h"
#include "tb/env/waves/wave_writer.h"

namespace cbar {

WaveWriterFactory fst_writer_factory() {
  throw InputError("this cbar was built without GTKWave's FST library; write a .vcd, and convert it with vcd2fst");
}

}  // namespace cbar
