// The SystemC library refers to sc_main even in a program that has a main of its own. The linker takes this file only
// if nothing else defines sc_main, and it runs only in a program that has no main either.
#include <cstdio>
#include <cstdlib>

extern "C" int sc_main(int /*argc*/, char* argv[]) {
  std::fprintf(stderr, "%s: the program defines neither main nor int sc_main(int, char*[])\n", argv[0]);
  std::abort();
}
