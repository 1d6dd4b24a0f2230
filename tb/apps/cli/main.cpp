#include "tb/apps/cli/program.h"

int main(int argc, char** argv) { return cbar::cbar_main(argc, argv); }
