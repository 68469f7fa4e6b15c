"""Model folders, their front ends, and the ONNX Runtime sessions that run them."""
