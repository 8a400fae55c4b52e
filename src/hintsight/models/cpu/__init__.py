"""Models on the CPU: converted once to int8 graphs, and run by ONNX Runtime. Neither step needs torch."""

import os

# ONNX Runtime reads this when it is imported, and would otherwise report to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
