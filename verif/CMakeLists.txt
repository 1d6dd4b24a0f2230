# One folder of tests for each part.
