"""The studies and benchmarks behind every figure in the docs."""
