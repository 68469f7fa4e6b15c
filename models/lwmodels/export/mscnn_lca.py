"""MSCNN-LCA-Transformer, rewritten to give the same answers with less work."""

import numpy as np
from torch import nn

from lwmodels.export.affine import Filter, array, linear
from lwmodels.export.graph import Graph, Value
from lwmodels.networks.mscnn_lca import (
    HEADS,
    REACH,
    RUN,
    SPAN,
    ConvolutionalAttention,
    Encoder,
    MscnnLca,
    MultiScaleConvolution,
    MultiScaleStem,
    band_placing,
)


def embed(graph: Graph, network: MscnnLca, shape: tuple[int, ...]) -> Value:
    """The embedding, as one token, of an input with this shape."""
    assert isinstance(network.stem, MultiScaleStem)
    tokens, count = graph.transpose(graph.input()), shape[1]
    for layer in (network.stem.first, network.stem.second):
        tokens = _convolve_and_pool(graph, layer, tokens, count)
        count = count // 2 + layer.pool_padding
    for encoder in network.encoders:
        assert isinstance(encoder, Encoder)
        tokens = _encode(graph, encoder, tokens, count)
    return graph.mean_token(tokens, count)


def _convolve_and_pool(
    graph: Graph, layer: MultiScaleConvolution, tokens: Value, count: int
) -> Value:
    kernel, bias = map(array, layer.joined())
    slope = array(layer.activation.weight).item()
    tokens = graph.op("LeakyRelu", graph.convolution(tokens, Filter(kernel, bias)), alpha=slope)
    # The padding repeats the end tokens, which leaves each pair's maximum as it is.
    pairs = np.arange(-layer.pool_padding, count + layer.pool_padding).clip(0, count - 1)
    halves = (graph.op("Gather", tokens, half, axis=1) for half in pairs.reshape(-1, 2).T)
    return graph.op("Max", *halves)


def _encode(graph: Graph, encoder: Encoder, tokens: Value, count: int) -> Value:
    smoothed = _smooth(graph, encoder.attention, tokens, count)
    attended = graph.dense(smoothed, linear(encoder.attention.output))
    tokens = _add_and_norm(graph, tokens, attended, encoder.attention_norm)
    hidden = graph.op("Relu", graph.dense(tokens, linear(encoder.feed_in)))
    fed = graph.dense(hidden, linear(encoder.feed_out))
    return _add_and_norm(graph, tokens, fed, encoder.feed_norm)


def _add_and_norm(graph: Graph, tokens: Value, update: Value, norm: nn.LayerNorm) -> Value:
    # With a fourth axis, ONNX Runtime leaves the pair alone. Its fused form is slower.
    size = len(norm.weight)
    total = graph.reshape(graph.op("Add", tokens, update), 1, -1, size)
    normed = graph.op("LayerNormalization", total, array(norm.weight), array(norm.bias))
    return graph.reshape(normed, -1, size)


def _smooth(graph: Graph, attention: ConvolutionalAttention, tokens: Value, count: int) -> Value:
    """`convolve_heads`, with gathers that leave nothing to transpose."""
    size = attention.output.in_features
    runs, head_size = -(-count // RUN), size // HEADS
    heads = np.arange(HEADS)

    scores = graph.exact_dense(graph.mean_token(tokens, count), linear(attention.generator))
    kernels = graph.op("Softmax", graph.reshape(scores, HEADS, SPAN))
    bands = graph.reshape(graph.op("MatMul", kernels, array(band_placing())), HEADS, RUN, REACH)

    margins = np.array([0, SPAN // 2, 0, 0, runs * RUN - count + SPAN // 2, 0])
    pieces = graph.reshape(graph.op("Pad", tokens, margins), -1, head_size)
    times = np.arange(REACH)[:, None] + RUN * np.arange(runs)
    overlapping = graph.op("Gather", pieces, times * HEADS + heads[:, None, None], axis=1)
    smoothed = graph.op("MatMul", bands, graph.reshape(overlapping, HEADS, REACH, -1))

    run, step = np.divmod(np.arange(count)[:, None], RUN)
    order = (heads * RUN + step) * runs + run
    in_time = graph.op("Gather", graph.reshape(smoothed, -1, head_size), order, axis=1)
    return graph.reshape(in_time, count, size)
