"""The evaluation harness: suites, run logs, reports and speed benchmarks."""
