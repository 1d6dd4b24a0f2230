# The testbenches and the programs.
