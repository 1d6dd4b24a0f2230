cbar_test(reference SOURCES reference_test.cpp LINKS cbar::reference)
