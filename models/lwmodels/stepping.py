"""One step of the optimizer."""

import gc

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import clip_grad_norm_, parameters_to_vector, vector_to_parameters

from lwmodels.recipes import Recipe
from lwmodels.shortcuts import with_shortcuts

# cuDNN picks its kernels and the optimizer makes its state in these, which a CUDA graph can't hold.
EAGER_STEPS = 3


def loss_and_accuracy(logits: Tensor, classes: Tensor) -> Tensor:
    accuracy = (logits.argmax(dim=1) == classes).float().mean()
    return torch.stack([functional.cross_entropy(logits, classes), accuracy])


class Stepper:
    """On CUDA it replays a recorded step, as launching the small kernels takes longer than they do.

    All batches have the same size.
    """

    def __init__(self, network: nn.Module, recipe: Recipe, device: torch.device) -> None:
        self._network, self._device = with_shortcuts(network), device
        self._limit, self._rate = recipe.gradient_limit, torch.zeros((), device=device)
        # The weights become views of one vector, which is clipped and updated in a few calls.
        self._weights = list(network.parameters())
        self._vector = parameters_to_vector(self._weights).detach()
        vector_to_parameters(self._vector, self._weights)
        self._optimizer = torch.optim.AdamW(
            [self._vector],
            self._rate,
            weight_decay=recipe.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )
        self._bfloat16 = device.type == "cpu" and bool(
            torch.cpu.get_capabilities().get("avx512_bf16")
        )
        self._steps = 0
        self.totals = torch.zeros(2, device=device)
        """Loss and accuracy, summed on the device so that no step waits for it."""

    def __call__(self, inputs: Tensor, classes: Tensor, learning_rate: float) -> None:
        self._rate.fill_(learning_rate)
        if self._device.type == "cuda":
            self._step_on_cuda(inputs, classes)
        else:
            self._step(inputs, classes)
        self._steps += 1

    def _step_on_cuda(self, inputs: Tensor, classes: Tensor) -> None:
        if not self._steps:
            self._batch = inputs.to(self._device), classes.to(self._device)
            self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
        self._batch[0].copy_(inputs)
        self._batch[1].copy_(classes)
        if self._steps < EAGER_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                self._step(*self._batch)
            torch.cuda.synchronize()
            return
        if self._steps == EAGER_STEPS:
            # An earlier training's graph may lie in a dead cycle, and must not go mid-capture.
            gc.collect()
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step(*self._batch)
        self._graph.replay()

    def _step(self, inputs: Tensor, classes: Tensor) -> None:
        with torch.autocast("cpu", torch.bfloat16, self._bfloat16):
            logits = self._network(inputs)[0]
        scores = loss_and_accuracy(logits.float(), classes)
        gradients = torch.autograd.grad(scores[0], self._weights)
        self._vector.grad = torch.cat([gradient.flatten() for gradient in gradients])
        clip_grad_norm_(self._vector, self._limit)
        self._optimizer.step()
        self.totals += scores.detach()
