"""MSCNN-LCA-Transformer, from "Efficient Gearbox Fault Diagnosis Based on Improved Multi-Scale CNN
with Lightweight Convolutional Attention". docs/papers.md lists what the paper leaves open.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from lwmodels.networks.network import Network, as_image, as_tokens, equal_kernels

KERNELS = (7, 5, 3)
HEADS = 4
SPAN = 15
ENCODERS = 2
# Tokens smoothed by one small product. Longer runs multiply more zeros; shorter ones copy more.
RUN = 32
REACH = RUN + SPAN - 1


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

    def joined(self) -> tuple[Tensor, Tensor]:
        """Kernel and bias of the one convolution that gives all branches, concatenated."""
        return torch.cat(equal_kernels(self.branches)), torch.cat(
            [branch.get_parameter("bias") for branch in self.branches]
        )

    def forward(self, image: Tensor) -> Tensor:
        kernel, bias = self.joined()
        scales = functional.conv2d(
            image, kernel[:, :, None], bias, padding=(0, kernel.shape[2] // 2)
        )
        return functional.max_pool2d(
            self.activation(scales), (1, 2), padding=(0, self.pool_padding)
        )


class MultiScaleStem(nn.Module):
    def __init__(self, channels: int, width: int, kernels: Sequence[int] = KERNELS) -> None:
        super().__init__()
        self.first = MultiScaleConvolution(channels, 2 * width, 0, kernels)
        self.second = MultiScaleConvolution(2 * width, 4 * width, 1, kernels)

    def forward(self, signal: Tensor) -> Tensor:
        return as_tokens(self.second(self.first(as_image(signal))))


class ConvolutionalAttention(nn.Module):
    """LCA: each head smooths its channels with a kernel made from the window's mean token."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.generator = nn.Linear(size, HEADS * SPAN)
        self.output = nn.Linear(size, size)

    def kernels(self, tokens: Tensor) -> Tensor:
        scores = self.generator(tokens.mean(dim=1)).unflatten(1, (HEADS, SPAN))
        return functional.softmax(scores, dim=2)

    def forward(self, tokens: Tensor) -> Tensor:
        attended: Tensor = self.output(convolve_heads(tokens, self.kernels(tokens)))
        return attended


def convolve_heads(tokens: Tensor, kernels: Tensor) -> Tensor:
    """A depthwise convolution with other kernels for each window, which no ONNX operator offers.

    So each kernel becomes a band matrix, which multiplies overlapping runs of tokens.
    """
    batch, time, size = tokens.shape
    padded = functional.pad(tokens, (0, 0, SPAN // 2, -time % RUN + SPAN // 2))
    runs = padded.view(batch, -1, HEADS, size // HEADS).unfold(1, REACH, RUN)
    bands = (kernels @ band_placing(kernels.device)).view(batch, HEADS, RUN, REACH)
    return torch.einsum("nhos,nrhcs->nrohc", bands, runs).reshape(batch, -1, size)[:, :time]


def band_placing(device: torch.device | None = None) -> Tensor:
    """For each tap of a kernel, ones at its places in the flattened band matrix."""
    taps = torch.arange(REACH, device=device) - torch.arange(RUN, device=device)[:, None]
    places = taps.flatten() == torch.arange(SPAN, device=device)[:, None]
    return places.to(torch.get_default_dtype())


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
