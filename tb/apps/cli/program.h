// The whole cbar program but its main, so that tests can link it with another build of the RTL.
#pragma once

namespace cbar {

int cbar_main(int argc, const char* const* argv);

}  // namespace cbar
