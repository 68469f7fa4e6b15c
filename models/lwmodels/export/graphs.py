"""The four graphs of a model folder."""

import logging
import warnings

import numpy as np
import onnx
import torch

from lwagent.inference.card import (
    CPU_GRAPH,
    CUDA_GRAPH,
    EMBEDDING,
    INPUT,
    LOGITS,
    PLAIN_GRAPH,
    TENSORRT_GRAPH,
)
from lwagent.inference.plain import cpu_session
from lwagent.values.signal import Samples
from lwmodels.export import lwconvformer, mscnn_lca
from lwmodels.export.affine import linear
from lwmodels.export.graph import IR_VERSION, Graph, Value
from lwmodels.export.precisions import CpuGraph, HalfGraph, Range, TensorRtGraph
from lwmodels.networks.lwconvformer import LWConvFormer
from lwmodels.networks.mscnn_lca import MscnnLca
from lwmodels.networks.network import Network

INT8_GRAPHS = {CPU_GRAPH: CpuGraph, TENSORRT_GRAPH: TensorRtGraph}
# The oldest that torch's exporter writes.
PLAIN_OPSET = 18
# A range covers this share of the calibration windows whole. One freak would coarsen all the rest.
COVERED = 0.995


def float_graphs(network: Network, examples: Samples) -> dict[str, bytes]:
    """By file name."""
    return {
        PLAIN_GRAPH: plain_export(network, examples[:2]).SerializeToString(),
        CUDA_GRAPH: rewrite(network, HalfGraph(), examples.shape[1:]).SerializeToString(),
    }


def int8_graphs(network: Network, calibration: Samples) -> dict[str, bytes]:
    """All layers rounded. `calibration` is features of training windows, never of test ones."""
    shape, ranges = calibration.shape[1:], calibrated_ranges(network, calibration)
    return {
        name: rewrite(network, kind(ranges), shape).SerializeToString()
        for name, kind in INT8_GRAPHS.items()
    }


def plain_export(network: torch.nn.Module, example: Samples) -> onnx.ModelProto:
    """As torch exports it, untouched."""
    for library in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (torch.from_numpy(example),),
            input_names=[INPUT],
            output_names=[LOGITS, EMBEDDING],
            dynamic_shapes=({0: "batch"},),
            opset_version=PLAIN_OPSET,
            verbose=False,
        )
    assert program
    model = program.model_proto
    model.ir_version = IR_VERSION
    # These hold stack traces, with the paths of the machine that trained the model.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    return model


def rewrite(network: Network, graph: Graph, shape: tuple[int, ...]) -> onnx.ModelProto:
    embedding = graph.reshape(_embed(graph, network, shape), -1)
    logits = graph.exact_dense(embedding, linear(network.head))
    graph.output(logits, LOGITS)
    graph.output(embedding, EMBEDDING)
    sizes = {LOGITS: [network.head.out_features], EMBEDDING: [network.head.in_features]}
    return graph.model(shape, sizes)


def _embed(graph: Graph, network: Network, shape: tuple[int, ...]) -> Value:
    if isinstance(network, LWConvFormer):
        return lwconvformer.embed(graph, network, shape)
    assert isinstance(network, MscnnLca)
    return mscnn_lca.embed(graph, network, shape)


def calibrated_ranges(network: Network, calibration: Samples) -> list[list[Range]]:
    """Lowest and highest of each value that an INT8 graph rounds."""
    graph, shape = Graph(), calibration.shape[1:]
    _embed(graph, network, shape)
    watched = dict.fromkeys(value for layer in graph.quantizable for value in layer)
    session = cpu_session(graph.model(shape, watched).SerializeToString())
    extremes = [
        [(-value.min(), value.max()) for value in session.run(None, {INPUT: window})]
        for window in calibration[:, np.newaxis]
    ]
    covered = np.quantile(extremes, COVERED, axis=0).tolist()
    ranges = {value: (-low, high) for value, (low, high) in zip(watched, covered, strict=True)}
    return [[ranges[value] for value in layer] for layer in graph.quantizable]
