"""Everything that runs on the board. It never imports torch."""

import os

# ONNX Runtime reads this on import; from 1.29 it reports usage to its maker unless told not to.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
