"""Quicker forms of the networks' blocks, to train with. They use the blocks' own weights."""

import copy
from collections.abc import Callable
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from lwmodels.networks.lwconvformer import BroadcastAttention, DynamicSeparableConvolution
from lwmodels.networks.mscnn_lca import HEADS, SPAN, ConvolutionalAttention
from lwmodels.networks.network import as_image, as_tokens, equal_kernels


class JoinedBranches(nn.Module):
    """DSMC as one convolution and one product, with the gates between them."""

    def __init__(self, block: DynamicSeparableConvolution) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor) -> Tensor:
        block = self.block
        projected = block.projection(tokens)
        scales, middle = len(block.depthwise), projected.shape[2]
        # Mostly zeros, and still faster than a grouped convolution.
        own_channel = torch.eye(middle, device=tokens.device).repeat(scales, 1)
        kernel = torch.cat(equal_kernels(block.depthwise)) * own_channel[:, :, None]
        image = as_image(projected.transpose(1, 2))
        image = functional.conv2d(
            image, kernel.unsqueeze(2), stride=(1, 2), padding=(0, kernel.shape[2] // 2)
        )
        gates = block.gates(projected).repeat_interleave(middle, dim=1)
        gated = as_tokens(image) * gates.unsqueeze(1)
        mixing = torch.cat([layer.get_parameter("weight") for layer in block.pointwise], dim=1)
        return functional.gelu(functional.linear(gated, mixing))


class PooledKey(nn.Module):
    """BSA. Its scores sum to 1, so the key projection can follow the pooling, on a single token."""

    def __init__(self, block: BroadcastAttention) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor) -> Tensor:
        block = self.block
        scores = functional.softmax(block.score(tokens).transpose(1, 2), dim=2)
        attended: Tensor = block.output(block.key(scores @ tokens) * block.value(tokens).relu())
        return attended


class GroupedHeads(nn.Module):
    """LCA, with each head of each window as a group of one convolution.

    ONNX can't hold this form, as the number of groups follows the batch.
    """

    def __init__(self, block: ConvolutionalAttention) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor) -> Tensor:
        kernels = self.block.kernels(tokens).view(-1, 1, SPAN, 1)
        heads = torch.unflatten(tokens, 2, (HEADS, -1)).transpose(1, 2)
        images = functional.conv2d(
            heads.flatten(0, 1).unsqueeze(0), kernels, padding=(SPAN // 2, 0), groups=len(kernels)
        )
        attended: Tensor = self.block.output(images.view_as(heads).transpose(1, 2).flatten(2))
        return attended


class ThriftyDropout(nn.Module):
    """Gets four decisions from each random number, where torch's draws one for each."""

    def __init__(self, block: nn.Dropout) -> None:
        super().__init__()
        self.chance = block.p

    def forward(self, tokens: Tensor) -> Tensor:
        if not self.chance:
            return tokens
        count = tokens.numel()
        numbers = tokens.new_empty(-(-count // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = numbers.view(torch.int16)[:count].view(tokens.shape)
        kept = draws >= round(self.chance * 2**16) - 2**15
        return tokens * kept.view(torch.uint8).to(tokens.dtype).div_(1 - self.chance)


SHORTCUTS: dict[type[nn.Module], Callable[[Any], nn.Module]] = {
    DynamicSeparableConvolution: JoinedBranches,
    BroadcastAttention: PooledKey,
    ConvolutionalAttention: GroupedHeads,
    nn.Dropout: ThriftyDropout,
}


def with_shortcuts(network: nn.Module) -> nn.Module:
    """A twin in training mode: what it learns, the network has learned."""
    shared = {id(tensor): tensor for tensor in chain(network.parameters(), network.buffers())}
    replaced = {
        id(block): SHORTCUTS[type(block)](block)
        for block in network.modules()
        if type(block) in SHORTCUTS
    }
    return copy.deepcopy(network, shared | replaced).train()
