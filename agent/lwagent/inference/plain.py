"""What it takes to run any graph. The built-in model needs no more, and so loads quickly."""

from pathlib import Path

import numpy as np
import onnxruntime

from lwagent.values.signal import Samples

CPU = "CPUExecutionProvider"
ERRORS_ONLY = 3


def cpu_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(graph, session_options(), [CPU])


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # A window takes well under a millisecond: more threads would cost more than they gain.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    return options


def softmax(logits: Samples) -> Samples:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Samples = powers / powers.sum(axis=-1, keepdims=True)
    return probabilities
