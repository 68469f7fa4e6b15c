"""Each network's tuned CPU graph beside its plain export, torch and the core's limit.

Weights don't change the time, so all but the shipped model's are random.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from benchmarks.speed.arithmetic import least_seconds, peak_rates
from benchmarks.speed.contest import Call, contest, counted, seconds, sizes
from benchmarks.speed.inputs import CHANNELS, LABELS, WINDOW, windows
from benchmarks.speed.rows import Options, Row
from lwagent.inference.builtin import ORDERS_MODEL
from lwagent.inference.card import CPU_GRAPH, GRAPHS, PLAIN_GRAPH, TENSORRT_GRAPH
from lwagent.inference.classifier import run_in_batches
from lwagent.inference.folder import DEMO_MODEL, open_model_folder
from lwagent.inference.frontends import features, unit_range
from lwagent.inference.plain import cpu_session
from lwagent.inference.runners import DirectRunner
from lwagent.values.choices import FrontEnd, NetworkKind
from lwagent.values.signal import Samples
from lwmodels.builtin import orders
from lwmodels.export.graphs import float_graphs, int8_graphs
from lwmodels.networks.architecture import Architecture, load_network
from lwmodels.networks.network import Network
from lwmodels.plans import PAPERS_WIDTH
from lwmodels.recipes import DEFAULT

OTHERS = (
    (NetworkKind.LWCONVFORMER, FrontEnd.SPECTRA),
    (NetworkKind.LWCONVFORMER, FrontEnd.EMD),
    (NetworkKind.MSCNN_LCA, FrontEnd.EMD),
)
NARROW_WIDTHS = (24, 16, 8)
PAPERS_PLAIN = "Plain export at the paper's size"
CALIBRATION_WINDOWS = 8

Export = Callable[[Network, Samples], Mapping[str, bytes]]


@dataclass(frozen=True)
class Exported:
    name: str
    network: Network
    graphs: Mapping[str, bytes]
    inputs: Callable[[int], Samples]

    def call(self, graph: str, count: int) -> Call:
        runner = DirectRunner(cpu_session(self.graphs[graph]))
        return partial(run_in_batches, runner, self.inputs(count))

    def limit_row(self, time: float, rates: Mapping[str, float]) -> Row:
        peaks = " and ".join(f"{rate / 1e9:.0f} in {name}" for name, rate in rates.items())
        least = least_seconds(self.graphs[TENSORRT_GRAPH], rates)
        return Row(
            self.name, "1 window", time, f"Its products at the core's GMAC/s: {peaks}", least
        )


def rows(options: Options) -> Iterator[Row]:
    torch.set_num_threads(1)
    rates, folder = peak_rates(options), open_model_folder(DEMO_MODEL)
    card, graphs = folder.card, {name: (DEMO_MODEL / name).read_bytes() for name in GRAPHS}
    name, inputs = _name(card.network, card.frontend, card.width), partial(_inputs, card.frontend)
    papers = Exported(name, load_network(folder), graphs, inputs)
    yield from _against_its_own(options, papers, rates)
    if not options.quick:
        others = [_untrained(*choice, card.width, _all_graphs) for choice in OTHERS]
        for exported in (*others, _built_in_diagnosis()):
            yield from _against_its_own(options, exported, rates)
    yield from _against_the_papers(options, papers, rates)


def _against_its_own(
    options: Options, exported: Exported, rates: Mapping[str, float]
) -> Iterator[Row]:
    eager = torch.inference_mode()(exported.network)
    for count in sizes(options, 1, 8):
        peers = {
            "Plain ONNX export": exported.call(PLAIN_GRAPH, count),
            "torch eager": partial(eager, torch.from_numpy(exported.inputs(count))),
        }
        tuned = exported.call(CPU_GRAPH, count)
        found = list(contest(options, exported.name, counted(count, "window"), tuned, peers))
        yield from found
        if count == 1:
            yield exported.limit_row(found[0].figure, rates)


def _against_the_papers(
    options: Options, papers: Exported, rates: Mapping[str, float]
) -> Iterator[Row]:
    narrow = [
        _untrained(NetworkKind.LWCONVFORMER, frontend, width, int8_graphs)
        for frontend in (FrontEnd.POOLING, FrontEnd.SPECTRA)
        for width in (NARROW_WIDTHS[-1:] if options.quick else NARROW_WIDTHS)
    ]
    default = _untrained(NetworkKind.LWCONVFORMER, DEFAULT.frontend, PAPERS_WIDTH, int8_graphs)
    calls = {one.name: one.call(CPU_GRAPH, 1) for one in (default, *narrow)}
    times = seconds(options, calls | {PAPERS_PLAIN: papers.call(PLAIN_GRAPH, 1)})
    yield Row(default.name, "1 window", times[default.name], PAPERS_PLAIN, times[PAPERS_PLAIN])
    for one in narrow:
        yield Row(one.name, "1 window", times[one.name], PAPERS_PLAIN, times[PAPERS_PLAIN])
        yield one.limit_row(times[one.name], rates)


def _untrained(kind: NetworkKind, frontend: FrontEnd, width: int, export: Export) -> Exported:
    network = Architecture(kind, frontend, width, CHANNELS, WINDOW, len(LABELS)).build().eval()
    graphs = export(network, _inputs(frontend, CALIBRATION_WINDOWS))
    return Exported(_name(kind, frontend, width), network, graphs, partial(_inputs, frontend))


def _built_in_diagnosis() -> Exported:
    shape = cpu_session(ORDERS_MODEL / CPU_GRAPH).get_inputs()[0].shape[1:]

    def inputs(count: int) -> Samples:
        return np.random.default_rng(0).random((count, *shape), np.float32)

    network = orders.untrained(*shape).eval()
    graphs = _all_graphs(network, inputs(CALIBRATION_WINDOWS))
    return Exported(f"`lwconvformer`, `orders`, width {orders.WIDTH}", network, graphs, inputs)


def _all_graphs(network: Network, calibration: Samples) -> dict[str, bytes]:
    return float_graphs(network, calibration) | int8_graphs(network, calibration)


def _name(kind: NetworkKind, frontend: FrontEnd, width: int) -> str:
    return f"`{kind.value}`, `{frontend.value}`, width {width}"


def _inputs(frontend: FrontEnd, count: int) -> Samples:
    return features(frontend, unit_range(windows(count)))
