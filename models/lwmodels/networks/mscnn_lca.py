"""MSCNN-LCA-Transformer, from "Efficient Gearbox Fault Diagnosis Based on Improved Multi-Scale CNN
with Lightweight Convolutional Attention". docs/papers.md lists what the paper leaves open.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from lwmodels.networks.network import Network

KERNELS = (7, 5, 3)
HEADS = 4
SPAN = 15
ENCODERS = 2


class MultiScaleConvolution(nn.Module):
    """Parallel kernels that share out the output channels, then PReLU and max pooling."""

    def __init__(
        self, inputs: int, outputs: int, pool_padding: int, kernels: Sequence[int] = KERNELS
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Conv1d(inputs, len(range(branch, outputs, len(kernels))), size, padding=size // 2)
            for branch, size in enumerate(kernels)
        )
        self.activation = nn.PReLU()
        self.pool_padding = pool_padding

    def forward(self, signal: Tensor) -> Tensor:
        scales = self.activation(torch.cat([branch(signal) for branch in self.branches], dim=1))
        return functional.max_pool1d(scales, 2, padding=self.pool_padding)


class MultiScaleStem(nn.Module):
    def __init__(self, channels: int, width: int, kernels: Sequence[int] = KERNELS) -> None:
        super().__init__()
        self.first = MultiScaleConvolution(channels, 2 * width, 0, kernels)
        self.second = MultiScaleConvolution(2 * width, 4 * width, 1, kernels)

    def forward(self, signal: Tensor) -> Tensor:
        tokens: Tensor = self.second(self.first(signal)).transpose(1, 2)
        return tokens


class ConvolutionalAttention(nn.Module):
    """LCA: each head smooths its channels with a kernel made from the window's mean token."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.generator = nn.Linear(size, HEADS * SPAN)
        self.output = nn.Linear(size, size)

    def forward(self, tokens: Tensor) -> Tensor:
        kernels = self.generator(tokens.mean(dim=1)).unflatten(1, (HEADS, SPAN)).softmax(dim=2)
        convolve = _convolve_by_taps if torch.compiler.is_exporting() else _convolve_by_groups
        attended: Tensor = self.output(convolve(tokens, kernels))
        return attended


def _convolve_by_groups(tokens: Tensor, kernels: Tensor) -> Tensor:
    batch, time, size = tokens.shape
    weight = kernels.repeat_interleave(size // HEADS, dim=1).view(-1, 1, SPAN)
    rows = tokens.transpose(1, 2).reshape(1, -1, time)
    smoothed = functional.conv1d(rows, weight, padding=SPAN // 2, groups=batch * size)
    return smoothed.view(batch, size, time).transpose(1, 2)


def _convolve_by_taps(tokens: Tensor, kernels: Tensor) -> Tensor:
    """The same for ONNX, where the number of groups can't follow the batch size."""
    padded = functional.pad(
        torch.unflatten(tokens, 2, (HEADS, -1)), (0, 0, 0, 0, SPAN // 2, SPAN // 2)
    )
    time = tokens.shape[1]
    taps = [padded[:, tap : tap + time] * kernels[:, None, :, tap, None] for tap in range(SPAN)]
    return torch.flatten(sum(taps[1:], taps[0]), 2)


class Encoder(nn.Module):
    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.attention = ConvolutionalAttention(size)
        self.attention_norm = nn.LayerNorm(size)
        self.feed_in = nn.Linear(size, size)
        self.feed_out = nn.Linear(size, size)
        self.feed_norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self.attention_norm(tokens + self.dropout(self.attention(tokens)))
        fed = self.dropout(self.feed_out(self.feed_in(tokens).relu()))
        refined: Tensor = self.feed_norm(tokens + fed)
        return refined


class MscnnLca(Network):
    """Width 32 is the paper's size: 64 and then 128 channels."""

    def __init__(self, channels: int, width: int, classes: int, dropout: float) -> None:
        encoders = [Encoder(4 * width, dropout) for _ in range(ENCODERS)]
        super().__init__(MultiScaleStem(channels, width), [*encoders], 4 * width, classes)
