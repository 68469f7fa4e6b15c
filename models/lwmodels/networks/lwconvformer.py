"""LWConvFormer (Yang, Song and Zhang, 2026, doi:10.21595/jve.2026.26313).

Numbers in brackets are the paper's equations. docs/papers.md lists what it leaves open.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from lwmodels.networks.network import Network

STAGES = 3
KERNELS = (3, 5, 7, 9)


class DynamicSeparableConvolution(nn.Module):
    """DSMC: several depthwise scales, mixed by a gate that looks at the whole window."""

    def __init__(
        self, inputs: int, middle: int, outputs: int, kernels: Sequence[int] = KERNELS
    ) -> None:
        super().__init__()
        self.projection = nn.Linear(inputs, middle, bias=False)
        self.depthwise = nn.ModuleList(
            nn.Conv1d(middle, middle, size, stride=2, padding=size // 2, groups=middle, bias=False)
            for size in kernels
        )
        self.pointwise = nn.ModuleList(nn.Linear(middle, outputs, bias=False) for _ in kernels)
        self.gate_in = nn.Linear(middle, max(2, middle // 4), bias=False)
        self.gate_out = nn.Linear(self.gate_in.out_features, len(kernels), bias=False)
        # Three layers with no norm between them: torch's default would shrink the signal 20-fold.
        for layer in (self.projection, *self.depthwise, *self.pointwise):
            nn.init.kaiming_uniform_(layer.get_parameter("weight"), nonlinearity="linear")

    def gates(self, projected: Tensor) -> Tensor:
        """[12, 13]"""
        return functional.softmax(self.gate_out(self.gate_in(projected.mean(dim=1)).relu()), dim=1)

    def forward(self, tokens: Tensor) -> Tensor:
        projected = self.projection(tokens)  # [10]
        gates = self.gates(projected)
        signal = projected.transpose(1, 2)
        branches = [
            pointwise(depthwise(signal).transpose(1, 2))  # [11]
            for depthwise, pointwise in zip(self.depthwise, self.pointwise, strict=True)
        ]
        weighted = [gates[:, scale, None, None] * branch for scale, branch in enumerate(branches)]
        return functional.gelu(sum(weighted[1:], weighted[0]))  # [14]


class BroadcastAttention(nn.Module):
    """BSA: one summary of all tokens scales each of them, at a cost linear in their number."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.score = nn.Linear(size, 1, bias=False)
        self.key = nn.Linear(size, size)
        self.value = nn.Linear(size, size)
        self.output = nn.Linear(size, size)

    def forward(self, tokens: Tensor) -> Tensor:
        scores = functional.softmax(self.score(tokens), dim=1)  # [16]
        summary = (scores * self.key(tokens)).sum(dim=1, keepdim=True)  # [17]
        attended: Tensor = self.output(summary * self.value(tokens).relu())  # [18]
        return attended


class Stage(nn.Module):
    """Halves the number of tokens and doubles their size."""

    def __init__(self, inputs: int, middle: int, dropout: float) -> None:
        super().__init__()
        size = 2 * inputs
        self.convolution = DynamicSeparableConvolution(inputs, middle, size)
        self.attention_norm = nn.LayerNorm(size)
        self.attention = BroadcastAttention(size)
        self.feed_norm = nn.LayerNorm(size)
        self.feed_in = nn.Linear(size, size // 4)
        self.feed_out = nn.Linear(size // 4, size)
        self.dropout = nn.Dropout(dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self.convolution(tokens)
        tokens = tokens + self.dropout(self.attention(self.attention_norm(tokens)))
        hidden = functional.gelu(self.feed_in(self.feed_norm(tokens)))
        return torch.add(tokens, self.dropout(self.feed_out(hidden)))


class LWConvFormer(Network):
    def __init__(self, stem: nn.Module, width: int, classes: int, dropout: float) -> None:
        stages = [Stage(width * 2**stage, width // 2, dropout) for stage in range(STAGES)]
        super().__init__(stem, [*stages], width * 2**STAGES, classes)
