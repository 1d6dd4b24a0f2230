"""Plants faults in the RTL and finds out whether the checks notice. See docs/mutation.md."""
