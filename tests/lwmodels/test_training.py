import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from lwagent.inference.card import CARD, CPU_GRAPH, FILES, WEIGHTS
from lwagent.inference.folder import DEMO_MODEL
from lwagent.values.choices import LabelBy, NetworkKind, RecipeName, Schedule
from lwagent.values.errors import InputError
from lwmodels.fitting import fit
from lwmodels.recipes import recipe_for
from lwmodels.task import Selection, load_task
from tests.rigs.command import lwagent
from tests.rigs.signals import simulated, write_dataset, write_wav


def test_cwru_scores_99_percent_from_int8_on_the_held_out_ends(data, cwru_model):
    card = json.loads((cwru_model / CARD).read_text())
    (line,) = lwagent("evaluate", cwru_model, data / "cwru", "--held-out", "--json").lines()
    assert line["accuracy"] == pytest.approx(card["accuracy"][CPU_GRAPH], abs=1e-6)
    assert line["accuracy"] >= 0.99
    assert line["unknown_share"] <= 0.02
    assert "The sample rate gives away healthy" in " ".join(card["training"]["cautions"])
    assert card["accuracy"][WEIGHTS] == pytest.approx(line["accuracy"], abs=0.003)
    assert (card["rate_hz"], card["healthy_labels"], len(card["labels"])) == (
        12000,
        ["healthy"],
        12,
    )
    assert {path.name for path in cwru_model.iterdir()} == {CARD, *FILES}


def test_the_default_recipe_holds_under_noise_and_says_what_it_has_seen(data, cwru_model):
    arguments = "evaluate", cwru_model, data / "cwru", "--noise", "0.2,0.4", "--json"
    light, heavy = lwagent(*arguments, "--held-out").lines()
    assert light["accuracy"] >= 0.96
    assert heavy["accuracy"] >= 0.79
    assert heavy["verdict_accuracy"] >= 0.99
    assert max(light["calibration_error"], heavy["calibration_error"]) <= 0.06
    assert "met 80% of this signal" in lwagent(*arguments).succeeds().errors


def test_mscnn_lca_trains_on_emd_by_its_papers_recipe_and_judges_a_new_recording(tmp_path):
    dataset, model = write_dataset(tmp_path / "set", channels=2), tmp_path / "model"
    options = "--network", "mscnn-lca", "--recipe", "paper", "--width", 8, "--epochs", 25
    lines = lwagent("train", dataset, "--out", model, *options, "--repeats", 2, "--json").lines()
    assert [(line["noise"], line["repeats"]) for line in lines] == [(0, 2), (0.2, 2), (0.4, 2)]
    assert (lines[0]["accuracy"], lines[0]["deviation"]) == (1, 0)
    fresh = write_wav(tmp_path / "new.wav", simulated("outer_race", 1, 25600, 2, seed=9), 25600)
    assert lwagent("analyze", fresh, "--model", model, "--json").lines()[0]["fault"] == "outer_race"


def test_the_weights_of_the_best_validation_epoch_are_kept(tmp_path):
    class Spoiling(torch.nn.Module):
        """Right about every window, until its third epoch."""

        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.zeros(1))
            self.register_buffer("epoch", torch.ones(()))

        def forward(self, windows):
            spiky = (0.125 - windows.std(dim=2)).sign() * self.epoch * (1 if self.epoch < 3 else -1)
            return torch.cat([-spiky, spiky], dim=1) + self.weight, windows

    recipe, network = recipe_for(RecipeName.PAPER, NetworkKind.LWCONVFORMER, None), Spoiling()
    task = load_task(Selection(write_dataset(tmp_path)), recipe.shares)

    def tell(progress):
        network.epoch += bool(progress.finished)

    fit(network, task.batches(recipe), task.validation(), replace(recipe, epochs=4), 0, tell)
    assert network.epoch == 2


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        (Schedule.CONSTANT, [1, 1, 1]),
        (Schedule.EXPONENTIAL, [1, 0.95**40, 0.95**79]),
        (Schedule.STEP, [1, 0.1, 0.01]),
        (Schedule.COSINE, [1, 0.5, 0]),
    ],
)
def test_each_schedule_at_the_start_the_middle_and_the_end(schedule, factors):
    recipe = replace(recipe_for(RecipeName.PAPER, NetworkKind.MSCNN_LCA, None), schedule=schedule)
    np.testing.assert_allclose(
        [recipe.rate_at(done) / 1e-3 for done in (0, 0.5, 0.9999)], factors, atol=1e-6
    )


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ({"labels": ["ball"]}, [], "has one class"),
        ({"seconds": 0.3}, [], "too short"),
        ({}, ["--channels", "DE"], 'no channel "DE"'),
        ({}, ["--healthy", "helthy"], 'Did you mean "healthy"?'),
        ({}, ["--label-by", "part"], "has no part"),
        ({}, ["--out", "."], "and no model"),
    ],
)
def test_training_that_cannot_work_is_refused_before_it_starts(tmp_path, dataset, options, message):
    write_dataset(tmp_path / "set", **dataset)
    assert message in lwagent("train", "set", "--out", "model", *options, cwd=tmp_path).refusal()
    assert not (tmp_path / "model").exists()


def test_training_ends_with_its_objects_freed_or_triton_would_list_them_as_leaks(tmp_path):
    program = """
import atexit, gc, lwagent.__main__
atexit.register(lambda: print(gc.get_freeze_count() > 10_000))
lwagent.__main__.main()
"""
    command = [sys.executable, "-c", program, "train", tmp_path, "--out", tmp_path / "model"]
    assert subprocess.run(command, capture_output=True, check=False).stdout == b"False\n"


def test_no_class_may_be_named_unknown(tmp_path):
    (write_dataset(tmp_path) / "outer_race").rename(tmp_path / "unknown")
    with pytest.raises(InputError, match="what a model answers"):
        load_task(Selection(tmp_path), (0.7, 0.1))


def test_evaluate_refuses_a_label_that_the_model_lacks(tmp_path):
    dataset = write_dataset(tmp_path, ["cage"], channels=2)
    assert (
        '"cage", which the model does not know'
        in lwagent("evaluate", DEMO_MODEL, dataset).refusal()
    )


def test_a_part_that_was_healthy_and_then_failed_is_no_class(tmp_path):
    write_dataset(tmp_path, ["healthy", "outer_race", "ball"])
    rows = "healthy/run.wav,healthy,b1", "outer_race/run.wav,outer_race,b1", "ball/run.wav,ball,b2"
    (tmp_path / "index.csv").write_text("\n".join(["file,label,part", *rows]))
    with pytest.raises(InputError, match='"b1" is both healthy and outer_race'):
        load_task(Selection(tmp_path, LabelBy.PART), (0.7, 0.1))
