"""An ONNX Runtime session on exactly the provider that was asked for."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnxruntime

from lwagent.inference.card import CPU_GRAPH, CUDA_GRAPH, TENSORRT_GRAPH
from lwagent.inference.folder import ModelFolder
from lwagent.inference.plain import CPU, cpu_session, session_options
from lwagent.inference.runners import BoundRunner, DirectRunner, Runner
from lwagent.values.choices import Provider

# In the order in which `auto` tries them.
RUNTIME_NAMES = {
    Provider.TENSORRT: "TensorrtExecutionProvider",
    Provider.CUDA: "CUDAExecutionProvider",
    Provider.CPU: CPU,
}
PROVIDER_GRAPHS = {
    Provider.TENSORRT: TENSORRT_GRAPH,
    Provider.CUDA: CUDA_GRAPH,
    Provider.CPU: CPU_GRAPH,
}
# What NVIDIA's drivers make on a Jetson, and on a PC.
GPU_DEVICES = (Path("/dev/nvmap"), Path("/dev/nvidiactl"))


def installed_providers() -> list[Provider]:
    """Those that this build of ONNX Runtime has. Their libraries may still be missing."""
    built = onnxruntime.get_available_providers()
    return [provider for provider, name in RUNTIME_NAMES.items() if name in built]


def idle_gpu_mend() -> str | None:
    """Why this board's GPU would go unused, and what to do. None on a board without one."""
    devices = [device for device in GPU_DEVICES if device.exists()]
    if not devices:
        return None
    if installed_providers() == [Provider.CPU]:
        return (
            "the installed ONNX Runtime is built for the CPU alone. "
            "Install this board's GPU wheel in its place (make deb ORT_WHEEL=...)"
        )
    if not os.access(devices[0], os.R_OK | os.W_OK):
        return f"this user may not open {devices[0]}. Add it to the groups video and render"
    return "no GPU provider works. Install the CUDA and cuDNN that this ONNX Runtime was built for"


def open_runner(
    folder: ModelFolder, provider: Provider, batch: int, engine_cache: Path | None
) -> Runner:
    """`batch` is how many windows usually come at once. Raises whatever ONNX Runtime does."""
    if provider not in installed_providers():
        raise RuntimeError("the installed ONNX Runtime was built without it")
    graph = folder.files[PROVIDER_GRAPHS[provider]]
    if provider is Provider.CPU:
        return DirectRunner(cpu_session(graph))

    options = session_options()
    # Left alone, ONNX Runtime logs a provider that fails to load, and runs on the CPU.
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    options.add_free_dimension_override_by_name("batch", batch)
    chain: list[tuple[str, dict[str, str]]]
    if provider is Provider.CUDA:
        chain = [(RUNTIME_NAMES[provider], {"enable_cuda_graph": "1"})]
    else:
        tensorrt = _tensorrt_options(folder, batch, engine_cache)
        chain = [(RUNTIME_NAMES[provider], tensorrt), (RUNTIME_NAMES[Provider.CUDA], {})]
    with _missing_library_named():
        session = onnxruntime.InferenceSession(graph, options, chain, enable_fallback=0)
    if session.get_providers()[0] != RUNTIME_NAMES[provider]:
        raise RuntimeError("its libraries did not load")
    return BoundRunner(session, "cuda", batch)


@contextmanager
def _missing_library_named() -> Iterator[None]:
    """ONNX Runtime writes the true cause straight to standard error, and raises another."""
    with tempfile.TemporaryFile() as written:
        standard_error = os.dup(2)
        os.dup2(written.fileno(), 2)
        try:
            yield
        except Exception as error:
            written.seek(0)
            said = f"{written.read().decode(errors='replace')} {error}"
            if missing := re.search(r"([\w.-]+): cannot open shared object file", said):
                raise RuntimeError(f"the library {missing[1]} is not installed") from None
            raise
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)


def _tensorrt_options(folder: ModelFolder, batch: int, engine_cache: Path | None) -> dict[str, str]:
    options = {"trt_int8_enable": "True", "trt_fp16_enable": "True"}
    if engine_cache:
        # TensorRT does not notice by itself that an engine was built for other weights.
        checksum = folder.card.checksums[TENSORRT_GRAPH][:16]
        cache = engine_cache / f"{checksum}-batch{batch}-ort{onnxruntime.__version__}"
        cache.mkdir(parents=True, exist_ok=True)
        options |= {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(cache)}
    return options
