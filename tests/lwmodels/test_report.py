import base64
import hashlib
import itertools
import json
import math
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import onnxruntime
import pytest
import soundfile
import torch
from safetensors.torch import save_file
from typer.testing import CliRunner

from lwagent.cli.main import app
from lwagent.inference.folder import DEMO_MODEL, checksum, open_model_folder
from lwagent.reports.figures import inline_figure
from lwagent.simulation.machine import Fault, Machine
from lwagent.simulation.simulator import Simulator
from lwagent.values.errors import InputError
from lwmodels.networks.architecture import load_network
from lwmodels.networks.mscnn_lca import MscnnLca
from lwmodels.report.classes import class_scores
from lwmodels.report.embeddings import stratified_sample, tsne_map

RATE_HZ, WINDOW, WINDOWS_EACH = 12000, 1024, 14
DASH = "\N{EN DASH}"
LABELS = ["ball", "healthy", "inner_race", "outer_race"]
# The label, and what the machine really has. The last is mislabelled, so that there are mistakes
# to count, and they name a class that the dataset lacks.
RECORDINGS = [
    ("healthy", None),
    ("inner_race", "inner_race"),
    ("outer_race", "outer_race"),
    ("outer_race", "ball"),
]


class Page(HTMLParser):
    """A report as its reader sees it: its text, and the cells of each table by id."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.tables, self._cell, self.text = set(), [], {}, None, ""
        self.html = path.read_text(encoding="utf-8")
        self.feed(self.html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]
        if tag == "table":
            self._rows = self.tables[dict(attrs)["id"]] = []
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th"):
            self._cell = ""

    def handle_data(self, data):
        self.text += data
        if self._cell is not None:
            self._cell += data

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._rows[-1].append(self._cell.strip())
            self._cell = None

    @property
    def figures(self):
        return [svg_of(link) for link in self.links if link.startswith("data:image")]


def svg_of(source):
    return base64.b64decode(source.partition(",")[2]).decode()


def record(folder, recordings, windows):
    paths = [folder / label / f"{seed}.wav" for seed, (label, _) in enumerate(recordings)]
    for seed, (path, (_, kind)) in enumerate(zip(paths, recordings, strict=True)):
        machine = Machine(faults=(Fault(kind, 1.0),) if kind else ())
        samples = Simulator(machine, RATE_HZ, 2, seed).read(windows * WINDOW)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples.T, RATE_HZ, "FLOAT")
    return paths


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def report_on(model, dataset, *options):
    path = dataset.with_suffix(".html")
    assert evaluate(model, dataset, "--report", path, *options).exit_code == 0
    return Page(path)


def demo_model_with(folder, training=None, **changes):
    shutil.copytree(DEMO_MODEL, folder, dirs_exist_ok=True)
    card = json.loads((folder / "model.json").read_text()) | changes
    card["training"] |= training or {}
    (folder / "model.json").write_text(json.dumps(card))
    return folder


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "pump"
    record(folder, RECORDINGS, WINDOWS_EACH)
    return folder


@pytest.fixture(scope="module")
def page(dataset):
    return report_on(DEMO_MODEL, dataset)


@pytest.fixture(scope="module")
def by_hand(dataset):
    """Inputs, true classes, answers and embeddings, from the files and ONNX Runtime alone."""
    paths = sorted(dataset.glob("*/*.wav"))
    frames = np.concatenate([soundfile.read(path, dtype="float32")[0] for path in paths])
    windows = frames.reshape(-1, WINDOW, 2).swapaxes(1, 2)
    inputs = (windows - windows.min(2, keepdims=True)) / np.ptp(windows, axis=2, keepdims=True)
    logits, embeddings = onnxruntime.InferenceSession(DEMO_MODEL / "cpu-int8.onnx").run(
        ["logits", "embedding"], {"input": inputs}
    )
    truth = np.repeat([LABELS.index(path.parent.name) for path in paths], WINDOWS_EACH)
    return inputs, truth, logits.argmax(axis=1), embeddings


def test_the_page_opens_without_a_network_or_a_script(page):
    assert len(page.figures) == 3
    assert all(link.startswith("data:") for link in page.links)
    assert "script" not in page.tags
    assert not re.search(r"https?:|url\(|@import", page.html)


def test_the_headline_says_what_was_scored(page, by_hand):
    _, truth, answers, _ = by_hand
    for fact in (
        "Model demo on pump",
        f"right on {np.mean(truth == answers):.2%} of the windows",
        "lwconvformer",
        "pooling",
        "cpu-int8.onnx, on provider cpu",
        "56 from 4 recordings",
        "met none of these files",
    ):
        assert fact in page.text


def test_a_model_that_met_half_of_one_recording_in_two_met_a_quarter(tmp_path):
    first, _ = record(tmp_path / "set", RECORDINGS[:2], 2)
    digest = hashlib.sha256(soundfile.read(first, dtype="float32")[0].T.tobytes()).hexdigest()
    model = demo_model_with(tmp_path / "model", {"seen": {digest: 0.5}})
    assert "met 25% of this signal in training" in report_on(model, tmp_path / "set").text
    held_out = report_on(model, tmp_path / "set", "--held-out").text
    assert "met none of this signal" in held_out
    assert "3 from 2 recordings" in held_out


def test_the_confusion_matrix_counts_each_true_class_by_answer(page, by_hand):
    _, truth, answers, _ = by_hand
    for true, row in zip((1, 2, 3), page.tables["confusion"][1:], strict=True):
        counts = [str(np.sum((truth == true) & (answers == answer)) or "") for answer in range(4)]
        assert row == [f"{true + 1} {LABELS[true]}", *counts]


def test_a_class_that_the_dataset_lacks_has_no_scores_and_stays_out_of_the_mean(page, by_hand):
    _, truth, answers, _ = by_hand
    assert 0 in answers
    _, ball, *rows, mean = page.tables["merits"]
    assert ball == ["1 ball", DASH, DASH, DASH, "0"]
    expected = []
    for index, row in zip((1, 2, 3), rows, strict=True):
        true, said = truth == index, answers == index
        hits = np.sum(true & said)
        expected.append(
            [hits / said.sum(), hits / true.sum(), 2 * hits / (said.sum() + true.sum())]
        )
        assert row[1:] == [*(f"{share:.2%}" for share in expected[-1]), str(true.sum())]
    assert mean[1:] == [*(f"{share:.2%}" for share in np.mean(expected, axis=0)), "56"]


def test_a_class_that_is_never_found_pulls_recall_and_f1_down():
    scores = class_scores(np.array([0, 0, 1, 1]), np.array([0, 0, 0, 0]), 2)
    assert math.isnan(scores.merits[1].precision)
    assert (scores.mean.recall, scores.mean.f1) == pytest.approx((1 / 2, 1 / 3))


def test_without_noise_levels_the_page_sweeps_them_and_tries_other_kinds(page):
    levels, kinds = page.tables["levels"][1:], page.tables["kinds"][1:]
    assert [row[0] for row in levels] == ["0", "0.1", "0.2", "0.3", "0.4", "0.5"]
    assert [row[0] for row in kinds] == ["pink noise", "mains hum", "knocks"]
    assert levels[-1][1] != levels[0][1]
    assert any(row[1] != levels[0][1] for row in kinds)


def test_json_is_the_same_with_a_report_and_the_page_agrees_with_it(dataset, page, tmp_path):
    arguments = DEMO_MODEL, dataset, "--noise", "0.6,0.25", "--json"
    plain = evaluate(*arguments).stdout
    assert evaluate(*arguments, "--report", tmp_path / "r.html").stdout == plain
    noisy = Page(tmp_path / "r.html")
    assert noisy.tables["levels"][1:] == [
        [str(line["noise"]), f"{line['accuracy']:.2%}", f"{line['verdict_accuracy']:.2%}"]
        for line in map(json.loads, reversed(plain.splitlines()))
    ]
    assert noisy.tables["confusion"] == page.tables["confusion"]
    assert noisy.figures[-1] == page.figures[-1]


def test_distances_are_those_of_the_embeddings(page, by_hand):
    _, truth, _, embeddings = by_hand
    pairs = [
        (truth[a], truth[b], math.dist(embeddings[a], embeddings[b]))
        for a, b in itertools.permutations(range(len(truth)), 2)
    ]
    for own, row in zip(({1}, {2}, {3}, {1, 2, 3}), page.tables["distances"][1:], strict=True):
        within = np.mean([length for a, b, length in pairs if a in own and a == b])
        between = np.mean([length for a, b, length in pairs if a in own and a != b])
        assert list(map(float, row[2:4])) == pytest.approx([within, between], abs=0.01)


@torch.no_grad()
def test_gate_weights_are_those_of_each_stage_by_class(page, by_hand):
    inputs, truth, _, _ = by_hand
    network = load_network(open_model_folder(DEMO_MODEL))
    tokens, stages = network.stem(torch.from_numpy(inputs)), []
    for stage in network.encoders:
        dsmc = stage.convolution
        stages.append(dsmc.gates(dsmc.projection(tokens)).numpy())
        tokens = stage(tokens)
    _, kernels, *rows = page.tables["gates"]
    assert kernels[1:] == ["3", "5", "7", "9"] * 3
    for index, row in zip((1, 2, 3), rows, strict=True):
        expected = np.hstack(stages)[truth == index].mean(axis=0)
        assert list(map(float, row[1:])) == pytest.approx(expected, abs=0.006)


def test_the_kept_epoch_has_the_lowest_validation_loss_not_the_best_accuracy(tmp_path):
    record(tmp_path / "set", RECORDINGS[:1], 1)
    epochs = [
        {"loss": 1 / n, "accuracy": n / 4, "validation_loss": loss, "validation_accuracy": n / 5}
        for n, loss in enumerate((0.9, 0.004, 0.5), 1)
    ]
    page = report_on(demo_model_with(tmp_path / "model", {"epochs": epochs}), tmp_path / "set")
    assert "kept epoch 2 of 3" in page.text
    assert "kept: epoch 2" in page.figures[1]
    assert "$" not in page.figures[1]


def test_a_single_window_and_a_network_without_dsmc_still_make_a_page(tmp_path):
    record(tmp_path / "set", RECORDINGS[:1], 1)
    weights = tmp_path / "weights.safetensors"
    save_file(MscnnLca(2, 32, len(LABELS), 0).state_dict(), weights)
    sums = open_model_folder(DEMO_MODEL).card.checksums | {
        weights.name: checksum(weights.read_bytes())
    }
    model = demo_model_with(tmp_path / "model", network="mscnn-lca", checksums=sums)
    shutil.copy(weights, model)
    page = report_on(model, tmp_path / "set")
    assert "mscnn-lca has no DSMC" in page.text
    assert "too few different windows for a map" in page.text
    assert page.tables["distances"][-1][2:] == [DASH] * 3
    assert page.tables["levels"][1][2] == DASH


def test_odd_labels_arrive_as_they_were_typed(tmp_path):
    labels = ['"><script>alert(1)', "_$a$ $\\frac$", "内圈 подшипник", "long" * 50]
    record(tmp_path / "<i>", [(label, None) for label in labels], 1)
    model = demo_model_with(tmp_path / "model", labels=labels, healthy_labels=[])
    page = report_on(model, tmp_path / "<i>")
    assert not {"script", "i"} & page.tags
    for table in "confusion", "merits", "distances", "gates":
        names = {row[0] for row in page.tables[table]}
        assert {f"{number} {label}" for number, label in enumerate(labels, 1)} <= names


def test_dollars_in_a_figure_are_no_formula():
    source = inline_figure(lambda figure: figure.suptitle("$a$ <b>"), (2, 1))
    assert ">$a$ &lt;b&gt;</text>" in svg_of(source)


def test_a_rare_class_keeps_all_its_windows_in_the_sample():
    classes = np.repeat([0, 2], [5000, 7])
    chosen = stratified_sample(classes, seed=0)
    assert np.bincount(classes[np.unique(chosen)]).tolist() == [500, 0, 7]


def test_three_windows_make_a_map_but_identical_ones_do_not():
    assert np.isfinite(tsne_map(np.eye(3, 8, dtype=np.float32), seed=2**40)).all()
    assert tsne_map(np.ones((20, 8), np.float32), seed=0) is None


@pytest.mark.parametrize("name", ["missing/r.html", "."])
def test_an_unwritable_report_is_refused_before_the_dataset_is_read(tmp_path, name):
    with pytest.raises(InputError, match="Give --report a file"):
        evaluate(DEMO_MODEL, tmp_path / "no-dataset", "--report", tmp_path / name)


def test_a_failed_run_keeps_the_old_report_and_leaves_no_empty_one(tmp_path):
    (tmp_path / "old.html").write_text("old")
    for name in "old.html", "new.html":
        with pytest.raises(InputError, match="no such folder"):
            evaluate(DEMO_MODEL, tmp_path / "no-dataset", "--report", tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.html": "old"}


def test_scoring_without_a_report_needs_none_of_its_libraries(dataset):
    script = (
        "import sys; sys.modules.update(torch=None, matplotlib=None, sklearn=None, jinja2=None);"
        "from lwagent.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "evaluate", DEMO_MODEL, dataset, "--json"]
    assert json.loads(subprocess.check_output(command))["windows"] == 56
