import numpy as np
import pytest
import scipy.ndimage
import scipy.special
import torch

from benchmarks.comparison.costs import multiply_accumulates
from lwagent.values.choices import FrontEnd, NetworkKind
from lwmodels.networks.architecture import Architecture
from lwmodels.networks.lwconvformer import BroadcastAttention
from lwmodels.networks.mscnn_lca import HEADS, SPAN, convolve_heads


def test_lwconvformer_has_the_papers_size():
    network = Architecture(NetworkKind.LWCONVFORMER, FrontEnd.POOLING, 32, 2, 1024, 9).build()
    assert sum(weights.numel() for weights in network.parameters()) == pytest.approx(
        323e3, rel=0.15
    )
    assert multiply_accumulates(network, torch.zeros(1, 2, 1024)) == pytest.approx(
        14.52e6, rel=0.15
    )


def test_mscnn_lca_has_the_layers_of_the_papers_table():
    network = Architecture(NetworkKind.MSCNN_LCA, FrontEnd.EMD, 32, 8, 1024, 5).build()
    assert network.stem.first.joined()[0].shape == (64, 56, 7)
    assert network.stem.second.joined()[0].shape == (128, 64, 7)
    assert network.stem(torch.zeros(3, 56, 1024)).shape == (3, 257, 128)


@torch.no_grad()
def test_broadcast_attention_follows_equations_16_to_18():
    torch.manual_seed(0)
    block, tokens = BroadcastAttention(6), torch.randn(5, 6)
    scores = scipy.special.softmax([block.score(token).item() for token in tokens])
    summary = sum(score * block.key(token) for score, token in zip(scores, tokens, strict=True))
    expected = [block.output(summary * block.value(token).relu()) for token in tokens]
    torch.testing.assert_close(block(tokens[None])[0], torch.stack(expected))


@pytest.mark.parametrize("time", [5, 32, 257])
def test_each_head_is_convolved_with_its_own_kernel_as_scipy_does_it(time):
    torch.manual_seed(0)
    tokens, kernels = torch.randn(2, time, 3 * HEADS), torch.randn(2, HEADS, SPAN)
    smoothed = convolve_heads(tokens, kernels)
    for window, channel in np.ndindex(2, 3 * HEADS):
        signal, kernel = tokens[window, :, channel].numpy(), kernels[window, channel // 3].numpy()
        expected = scipy.ndimage.correlate1d(signal, kernel, mode="constant")
        np.testing.assert_allclose(smoothed[window, :, channel], expected, atol=1e-5)
