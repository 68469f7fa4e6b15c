import time

import numpy as np
import onnxruntime

from lwagent.inference import loading
from lwagent.inference.folder import DEMO_MODEL, open_model_folder
from lwagent.inference.plain import cpu_session
from lwagent.inference.runners import BoundRunner
from lwagent.inference.sessions import PROVIDER_GRAPHS, RUNTIME_NAMES
from lwagent.speed.forms import forms_of
from lwagent.speed.race import race
from lwagent.values.choices import Provider


def test_a_provider_that_fails_is_explained_and_the_others_get_the_whole_batch(monkeypatch):
    batches = {}

    def on_the_cpu(folder, provider, batch, engine_cache):
        if provider is Provider.TENSORRT:
            raise RuntimeError("the library libnvinfer.so.10 is not installed")
        batches[provider] = batch
        return BoundRunner(cpu_session(folder.path / PROVIDER_GRAPHS[provider]), "cpu", batch)

    monkeypatch.setattr(loading, "open_runner", on_the_cpu)
    monkeypatch.setattr(onnxruntime, "get_available_providers", RUNTIME_NAMES.values)
    forms = forms_of(open_model_folder(DEMO_MODEL), 11)
    assert list(forms.problems) == ["TensorRT, INT8"]
    assert "libnvinfer.so.10" in forms.problems["TensorRT, INT8"]
    assert batches == {Provider.CPU: 11, Provider.CUDA: 11}
    half, plain = (forms.calls[name]()[0] for name in ("CUDA, FP16", "plain ONNX export"))
    assert len(half) == 11
    np.testing.assert_allclose(half, plain, atol=0.1)


def test_a_slow_rival_is_timed_in_three_calls(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "perf_counter", lambda: sum(calls))
    durations = iter([9, 2, 1])
    assert race({"slow": lambda: calls.append(next(durations))}) == {"slow": 2}
