"""The benchmark: run "make bench BENCH=--help"."""
