"""Training takes shortcuts, and must learn what a textbook loop would."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from lwagent.inference.frontends import features
from lwagent.values.choices import FrontEnd, NetworkKind
from lwmodels.networks.architecture import Architecture
from lwmodels.recipes import DEFAULT
from lwmodels.shortcuts import with_shortcuts
from lwmodels.stepping import Stepper

DESIGNS = [
    Architecture(NetworkKind.LWCONVFORMER, FrontEnd.SPECTRA, 8, 2, 1024, 3),
    Architecture(NetworkKind.LWCONVFORMER, FrontEnd.POOLING, 12, 1, 1000, 3),
    Architecture(NetworkKind.MSCNN_LCA, FrontEnd.POOLING, 8, 2, 256, 3),
]
CLASSES = torch.arange(6) % 3


def inputs_for(design, seed=0):
    scaled = np.random.default_rng(seed).random((6, design.channels, design.window), np.float32)
    return torch.from_numpy(features(design.frontend, scaled)).to(torch.get_default_dtype())


@pytest.fixture
def in_float64():
    """Adam makes a whole step of a gradient that is mere rounding, so float32 runs drift apart."""
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_shortcuts_give_the_networks_own_answers_and_gradients(design):
    torch.manual_seed(0)
    network, inputs = design.build(), inputs_for(design)
    results = []
    for form in (network, with_shortcuts(network)):
        logits = form(inputs)[0]
        loss = functional.cross_entropy(logits, CLASSES)
        results.append((logits, torch.autograd.grad(loss, list(network.parameters()))))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


@pytest.mark.usefixtures("in_float64")
@pytest.mark.parametrize("design", DESIGNS)
def test_steps_change_the_network_as_torchs_own_loop_does(design, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    torch.manual_seed(0)
    ours = design.build()
    theirs, recipe = copy.deepcopy(ours), replace(DEFAULT, gradient_limit=0.1)
    step = Stepper(ours, recipe, torch.device("cpu"))
    optimizer = torch.optim.AdamW(theirs.parameters(), 1e-2, weight_decay=recipe.weight_decay)
    for seed in range(3):
        step(inputs_for(design, seed), CLASSES, 1e-2)
        # As between two epochs.
        ours.eval()
        optimizer.zero_grad()
        functional.cross_entropy(theirs(inputs_for(design, seed))[0], CLASSES).backward()
        nn.utils.clip_grad_norm_(theirs.parameters(), recipe.gradient_limit)
        optimizer.step()
    unseen = inputs_for(design, 3)
    torch.testing.assert_close(ours(unseen), theirs.eval()(unseen), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_shortcuts_stay_on_the_networks_device(design):
    twin = with_shortcuts(design.build(dropout=0.1).to("meta"))
    assert twin(inputs_for(design).to("meta"))[0].is_meta


class Operators(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.called = set()

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        self.called.add(operator)
        return operator(*arguments, **(options or {}))


@pytest.mark.parametrize("design", DESIGNS)
def test_a_step_reads_no_number_back_as_a_cuda_graph_forbids_that(design):
    step, inputs = Stepper(design.build(0.1), DEFAULT, torch.device("cpu")), inputs_for(design)
    with Operators() as operators:
        step(inputs, CLASSES, 1e-2)
    assert torch.ops.aten._fused_adamw_.tensor_lr in operators.called
    reading = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    assert not [operator for operator in operators.called if reading & set(operator.tags)]


@pytest.mark.parametrize("chance", [0.1, 0.5])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(chance):
    torch.manual_seed(0)
    kept = with_shortcuts(nn.Dropout(chance))(torch.ones(401, 499)).flatten()
    assert (kept == 0).float().mean() == pytest.approx(chance, abs=0.005)
    assert kept.mean() == pytest.approx(1, abs=0.01)
    assert abs(np.corrcoef(kept[1:], kept[:-1])[0, 1]) < 0.01
