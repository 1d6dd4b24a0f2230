cbar_test(input SOURCES input_test.cpp LINKS cbar::input cbar::diagnosis)
