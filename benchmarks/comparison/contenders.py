"""Every network and recipe in the comparison. An ablation is a product network with one swap."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import nn

from benchmarks.comparison import baselines, blocks
from lwagent.values.choices import FrontEnd, NetworkKind, RecipeName
from lwmodels.networks.architecture import Architecture
from lwmodels.networks.lwconvformer import DynamicSeparableConvolution, Stage
from lwmodels.networks.mscnn_lca import Encoder, MultiScaleStem
from lwmodels.networks.network import Network
from lwmodels.plans import PAPERS_WIDTH
from lwmodels.recipes import DEFAULT, Recipe, recipe_for

Builder = Callable[[Architecture, float], Network]
BUDGET = 51_200
"""Training windows: what `lwagent train` gives the slowest network, MSCNN-LCA."""
LW, MSCNN = NetworkKind.LWCONVFORMER, NetworkKind.MSCNN_LCA


@dataclass(frozen=True)
class Contender:
    name: str
    kind: NetworkKind = LW
    recipe_name: RecipeName = RecipeName.DEFAULT
    frontend: FrontEnd | None = None
    width: int = PAPERS_WIDTH
    changes: tuple[tuple[str, float], ...] = ()
    """To the recipe."""
    budget: int = BUDGET
    builder: Builder | None = None
    """None for the product's own networks, which are scored from their INT8 graphs."""

    @property
    def recipe(self) -> Recipe:
        recipe = recipe_for(self.recipe_name, self.kind, self.frontend)
        return replace(recipe, **dict(self.changes))

    def build(self, channels: int, window: int, classes: int) -> Network:
        shape = Architecture(self.kind, self.recipe.frontend, self.width, channels, window, classes)
        return (self.builder or Architecture.build)(shape, self.recipe.dropout)


def in_each_encoder(part: str, block: Callable[[Stage | Encoder], nn.Module]) -> Builder:
    def build(shape: Architecture, dropout: float) -> Network:
        network = shape.build(dropout)
        for encoder in network.encoders:
            setattr(encoder, part, block(encoder))
        return network

    return build


def with_attention(block: Callable[[int], nn.Module]) -> Builder:
    return in_each_encoder("attention", lambda encoder: block(encoder.feed_in.in_features))


def with_branches(count: int) -> Builder:
    def block(stage: Stage) -> nn.Module:
        projection, kernels = stage.convolution.projection, range(3, 3 + 2 * count, 2)
        sizes = projection.in_features, projection.out_features, stage.feed_in.in_features
        return DynamicSeparableConvolution(*sizes, kernels)

    return in_each_encoder("convolution", block)


def plain_multi_scale(stage: Stage) -> nn.Module:
    size = stage.feed_in.in_features
    return blocks.PlainMultiScale(size // 2, size)


def learned_stem(shape: Architecture, dropout: float) -> Network:
    network = shape.build(dropout)
    network.stem = blocks.LearnedStem(shape.channels, shape.width)
    return network


def single_scale(shape: Architecture, dropout: float) -> Network:
    network = shape.build(dropout)
    network.stem = MultiScaleStem(network.stem.first.branches[0].in_channels, shape.width, (3,))
    return network


OURS = Contender("LWConvFormer, default recipe")
PAPER = Contender("LWConvFormer, paper's recipe", recipe_name=RecipeName.PAPER)
MSCNN_OURS = Contender("MSCNN-LCA, default recipe", MSCNN)
MSCNN_PAPER = Contender("MSCNN-LCA, paper's recipe", MSCNN, RecipeName.PAPER)
PERCEPTRON = Contender(
    "Perceptron on the spectrum", changes=(("swapped_spectra", 0),), builder=baselines.perceptron
)
FULL = Contender(
    "LWConvFormer, default recipe, full length",
    budget=DEFAULT.epochs * DEFAULT.steps * DEFAULT.batch,
)
"""As `lwagent train` makes it, and so not held to the budget."""
MAIN = (FULL, OURS, PAPER, MSCNN_OURS, MSCNN_PAPER)

ABLATIONS = (
    Contender("LWConvFormer, `pooling` front end", frontend=FrontEnd.POOLING),
    Contender("LWConvFormer, `emd` front end", frontend=FrontEnd.EMD),
    Contender("LWConvFormer, learned stem", frontend=FrontEnd.POOLING, builder=learned_stem),
    Contender(
        "LWConvFormer, plain multi-scale convolution",
        builder=in_each_encoder("convolution", plain_multi_scale),
    ),
    Contender(
        "LWConvFormer, multi-head attention", builder=with_attention(blocks.MultiHeadAttention)
    ),
    *(Contender(f"LWConvFormer, width {width}", width=width) for width in (8, 16, 64)),
    *(
        replace(FULL, name=f"LWConvFormer, width {width}, full length", width=width)
        for width in (16, 24)
    ),
    *(
        Contender(f"LWConvFormer, dropout {share}", changes=(("dropout", share),))
        for share in (0.1, 0.3)
    ),
    *(
        Contender(f"LWConvFormer, {count} branches", builder=with_branches(count))
        for count in (2, 6)
    ),
    Contender(
        "MSCNN, multi-head attention", MSCNN, builder=with_attention(blocks.MultiHeadAttention)
    ),
    Contender("MSCNN, CBAM", MSCNN, builder=with_attention(blocks.BlockAttention)),
    Contender("MSCNN, BiLSTM", MSCNN, builder=with_attention(blocks.BiLstm)),
    Contender("Single-scale CNN, LCA", MSCNN, builder=single_scale),
    Contender("ResNet18, 1-D", frontend=FrontEnd.POOLING, builder=baselines.resnet18),
    PERCEPTRON,
)
