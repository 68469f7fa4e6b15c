import numpy as np
import onnx
import pytest
import torch

from lwagent.dsp.windows import cut
from lwagent.inference.card import CPU_GRAPH, CUDA_GRAPH, GRAPHS, TENSORRT_GRAPH
from lwagent.inference.folder import DEMO_MODEL, open_model_folder
from lwagent.inference.frontends import features, unit_range
from lwagent.inference.plain import cpu_session, softmax
from lwagent.inference.runners import DirectRunner
from lwagent.values.choices import FrontEnd, NetworkKind
from lwagent.values.errors import InputError
from lwmodels.export.affine import unbiased
from lwmodels.export.checks import checked_logits, graph_logits
from lwmodels.export.graph import Graph
from lwmodels.export.graphs import int8_graphs, rewrite
from lwmodels.export.precisions import CpuGraph
from lwmodels.export.rounding import does_as_well, faithful_int8_graphs
from lwmodels.fitting import logits_of
from lwmodels.networks.architecture import Architecture, load_network
from tests.rigs.signals import simulated

WINDOWS = unit_range(
    np.stack([simulated(f, 1024 / 12000, channels=2) for f in ("healthy", "ball", "inner_race")])
)
CLASSES = np.array([1, 0, 2])


@pytest.mark.parametrize("width", [5, 32])
@pytest.mark.parametrize(
    ("kind", "frontend"),
    [
        *((NetworkKind.LWCONVFORMER, frontend) for frontend in FrontEnd),
        (NetworkKind.MSCNN_LCA, FrontEnd.EMD),
    ],
)
def test_the_rewrite_is_the_same_function(kind, frontend, width):
    torch.manual_seed(0)
    network, inputs = (
        Architecture(kind, frontend, width, 2, 1024, 4).build(),
        features(frontend, WINDOWS),
    )
    with torch.no_grad():
        # Fresh norms do nothing, and would hide a mistake in folding them.
        for weights in network.parameters():
            weights += 0.1 * torch.randn_like(weights)
        network(torch.from_numpy(inputs))
        expected = network.eval()(torch.from_numpy(inputs))
    graph = rewrite(network, Graph(), inputs.shape[1:]).SerializeToString()
    for got, wanted in zip(DirectRunner(cpu_session(graph))(inputs), expected, strict=True):
        np.testing.assert_allclose(got, wanted, atol=2e-4 * float(wanted.abs().max()))


@pytest.mark.parametrize("largest", [1, 100])
def test_one_large_column_of_weights_does_not_coarsen_the_others(largest):
    random = np.random.default_rng(0)
    weight = random.uniform(-1, 1, (64, 16)) * [largest, *[1] * 15]
    inputs, graph = random.uniform(-1, 1, (50, 64)).astype(np.float32), CpuGraph([[(-1, 1)]])
    product = graph.dense(graph.input(), unbiased(weight))
    session = cpu_session(graph.model([64], {product: [16]}).SerializeToString())
    errors = session.run(None, {"input": inputs})[0] - inputs @ weight
    assert (errors.std(axis=0) < 0.02 * (inputs @ weight).std(axis=0)).all()


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_that_disagrees_with_its_network_is_refused(name):
    network, graphs = (
        load_network(open_model_folder(DEMO_MODEL)),
        {name: (DEMO_MODEL / name).read_bytes()},
    )
    assert name in checked_logits(graphs, WINDOWS, logits_of(network, WINDOWS), CLASSES)
    with torch.no_grad():
        network.encoders[1].convolution.projection.weight.neg_()
    with pytest.raises(InputError, match=f"{name} disagrees"):
        checked_logits(graphs, WINDOWS, logits_of(network, WINDOWS), CLASSES)


def test_a_network_that_is_wrong_on_unseen_parts_is_allowed_more_rounding():
    graphs = {CPU_GRAPH: (DEMO_MODEL / CPU_GRAPH).read_bytes()}
    logits, _ = DirectRunner(cpu_session(graphs[CPU_GRAPH]))(WINDOWS)
    wavering = np.log(0.93 * softmax(logits) + 0.07 / 4)
    assert CPU_GRAPH in checked_logits(graphs, WINDOWS, wavering, np.roll(CLASSES, 1))
    with pytest.raises(InputError, match="disagrees"):
        checked_logits(graphs, WINDOWS, wavering, CLASSES)


@pytest.mark.parametrize("name", GRAPHS)
def test_each_graph_has_the_documented_interface(name):
    model = onnx.load(DEMO_MODEL / name)
    onnx.checker.check_model(model)
    session = cpu_session(DEMO_MODEL / name)
    assert [(one.type, one.shape) for one in session.get_inputs()] == [
        ("tensor(float)", ["batch", 2, 1024])
    ]
    assert [(one.name, one.shape[1]) for one in session.get_outputs()] == [
        ("logits", 4),
        ("embedding", 256),
    ]
    assert model.ir_version == 8
    assert name == CPU_GRAPH or {node.domain for node in model.graph.node} == {""}


def test_each_providers_graph_has_its_precision():
    def constants(name):
        return [
            onnx.numpy_helper.to_array(one)
            for one in onnx.load(DEMO_MODEL / name).graph.initializer
        ]

    def share(name, dtype):
        return np.average(
            [one.dtype == dtype for one in constants(name)],
            weights=[one.size for one in constants(name)],
        )

    assert share(CPU_GRAPH, np.int8) > 0.9
    assert share(CUDA_GRAPH, np.float16) > 0.99
    # Larger weights overflow on x86 without VNNI, and TensorRT takes no zero point but 0.
    assert max(abs(one).max() for one in constants(CPU_GRAPH) if one.dtype == np.int8) == 63
    assert {abs(one).max() for one in constants(TENSORRT_GRAPH) if one.dtype == np.int8} == {0}


@pytest.fixture(scope="module")
def trial():
    """Windows of the demo's machine, with their classes."""
    labels = open_model_folder(DEMO_MODEL).card.labels
    windows = [cut(simulated(label, 2, channels=2), 1024, 1024) for label in labels]
    classes = np.repeat(np.arange(len(labels)), len(windows[0]))
    return unit_range(np.concatenate(windows)), classes


def test_a_network_that_stands_rounding_is_rounded_throughout(trial):
    network = load_network(open_model_folder(DEMO_MODEL))
    _, shares = faithful_int8_graphs(network, trial[0], [trial])
    assert shares == {CPU_GRAPH: 0, TENSORRT_GRAPH: 0}


@pytest.mark.parametrize(("stage", "share"), [(0, 1 / 8), (1, 1 / 2), (2, 1)])
def test_the_layers_that_rounding_would_spoil_stay_in_floating_point(trial, stage, share):
    network, (inputs, classes) = load_network(open_model_folder(DEMO_MODEL)), trial
    block = network.encoders[stage].convolution
    with torch.no_grad():
        # The same function, but with one channel so loud that 8 bits lose all the others.
        block.projection.weight[0] *= 1000
        for reader in (block.gate_in, *block.pointwise):
            reader.weight[:, 0] /= 1000

    def accuracy(graph):
        return np.mean(graph_logits(graph, inputs).argmax(axis=1) == classes)

    graphs, shares = faithful_int8_graphs(network, inputs, [trial])
    assert accuracy(int8_graphs(network, inputs)[CPU_GRAPH]) < 0.9
    assert shares == {CPU_GRAPH: share, TENSORRT_GRAPH: share}
    assert [accuracy(graph) for graph in graphs.values()] == [1, 1]


@pytest.mark.parametrize(
    ("spoiled", "mended", "as_well"), [(3, 0, True), (20, 15, True), (16, 0, False)]
)
def test_windows_that_tip_count_once_they_are_more_than_chance(spoiled, mended, as_well):
    expected = np.tile([0.01, 0.0], (1000, 1))
    expected[:mended] *= -1
    logits = np.abs(expected)
    logits[-spoiled:] *= -1
    assert does_as_well(logits, expected, np.zeros(1000, int), 0.03) == as_well
