"""The built-in diagnosis model. It is asked once in several seconds, so the CPU is enough."""

from functools import cache
from pathlib import Path

import numpy as np

from lwagent.diagnosis.bearing import Judge

ORDERS_MODEL = Path(__file__).parent.parent / "builtin" / "orders"


@cache
def builtin_judge() -> Judge:
    # Imported here, as a point without a bearing needs no ONNX Runtime.
    from lwagent.inference.plain import cpu_session, softmax

    (graph,) = ORDERS_MODEL.glob("*.onnx")
    session = cpu_session(graph)
    name = session.get_inputs()[0].name
    return lambda features: softmax(session.run(None, {name: features[np.newaxis]})[0][0])
