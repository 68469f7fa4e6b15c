import contextlib
import os
import pty
import re
import resource
import subprocess
import sys
import tracemalloc
from html.parser import HTMLParser

import numpy as np
import pytest

from lwagent.inference.folder import DEMO_MODEL
from lwagent.inference.models import Models
from lwagent.monitor.spec import SpeedSpec
from lwagent.offline.analysis import Analysis
from lwagent.offline.exhibits import MOST_PLOTTED, Gallery
from lwagent.offline.playback import Given
from lwagent.recordings.dataset import entry_for
from lwagent.simulation.machine import Machine
from lwagent.values.choices import Provider
from tests.rigs.command import COMMAND, lwagent
from tests.rigs.signals import noise, simulated, sine, write_wav

RPM = Machine().rpm
KNOWN = ("--rpm", RPM, "--bearing", 6205, "--unit", "g")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.html, self.tags, self.links, self.text = path.read_text(), set(), set(), ""
        self.feed(self.html)
        self.articles = self.html.split("<article")[1:]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links |= {value for name, value in attributes if name in ("src", "href")}

    def handle_data(self, data):
        self.text += data


def report(folder, *arguments):
    lwagent("analyze", *arguments, "--report", "r.html", cwd=folder).succeeds()
    return Page(folder / "r.html")


def plots(article):
    return re.findall("<figcaption><b>(.*?)</b>", article)


def assert_the_plot_bears_out_the_evidence(article):
    count, hz, mean_db = re.search(r"(\d) harmonics of (\S+) Hz.*?stand (\d+) dB", article).groups()
    assert re.search(rf'class="cited">\s*<line[^>]*><text[^>]*>[^<]* {hz} Hz<', article)
    heights_db = sorted(map(int, re.findall(r'class="label"[^>]*>(\d+) dB', article)))
    assert np.mean(heights_db[-int(count) :]) == pytest.approx(int(mean_db), abs=1)


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"COLUMNS": "80", "TERM": "xterm"}
    command, printed = [*COMMAND, "analyze", *map(str, arguments)], b""
    with subprocess.Popen(command, stdout=theirs, env=environment), contextlib.suppress(OSError):
        os.close(theirs)
        while piece := os.read(ours, 4096):
            printed += piece
    os.close(ours)
    return re.sub(r"\x1b\[[\d;]*m", "", printed.decode()).splitlines()


def test_a_report_has_the_worst_first_and_plots_the_stretch_that_the_evidence_cites(tmp_path):
    write_wav(tmp_path / "a.wav", simulated("healthy", 5), 12000)
    # The fault comes and goes, so that neither the first seconds nor the last would show it.
    course = [("healthy", 5), ("outer_race", 15), ("healthy", 5)]
    write_wav(tmp_path / "b.wav", np.hstack([simulated(*part) for part in course]), 12000)
    page = report(tmp_path, "a.wav", "b.wav", *KNOWN, "--power-kw", 400)
    worst, best = page.articles
    assert "b.wav" in worst
    assert "outer race is damaged" in worst
    assert_the_plot_bears_out_the_evidence(worst)
    assert "ISO 20816-3 group 1" in worst
    assert "No fault was found." in best
    assert 'class="cited"' not in best
    assert {"Envelope spectrum", "Waveform", "Spectrum", "Velocity spectrum"} <= set(plots(best))
    assert page.links == {"data:,", "#verdict-1", "#verdict-2"}


@pytest.mark.parametrize("files", ["cwru/*_007_*0hp.flac", "uestc/*race_0800rpm.flac"])
def test_the_evidence_of_real_faults_can_be_checked_by_eye(data, tmp_path, files):
    articles = report(tmp_path, *data.glob(files)).articles
    cited = [article for article in articles if "harmonics of" in article]
    assert len(cited) >= 2
    for article in cited:
        assert_the_plot_bears_out_the_evidence(article)


def test_a_whine_shows_in_its_own_band_against_the_baseline(tmp_path):
    write_wav(tmp_path / "before.wav", noise(0.1, 3), 8000)
    write_wav(tmp_path / "now.wav", noise(0.1, 3) + sine(0.1, 3, hz=2000), 8000)
    (article,) = report(tmp_path, "now.wav", "--baseline", "before.wav").articles
    rises = {db: x for x, db in re.findall(r'class="label" x="(\S+)"[^>]*>([+-]\d+)<', article)}
    tick = f'<text x="{rises[max(rises, key=int)]}" y="100%" dy="15">2000<'
    assert tick in article


def test_poor_signals_are_shown_for_what_they_are_and_never_as_ok(tmp_path):
    signals = {
        "one": noise(1, 1, rate=1),
        "thirteen": noise(1, 13, rate=1),
        "flat": np.ones((1, 9000)),
        "holed": np.hstack([noise(1, 1), np.full((1, 99), np.nan), noise(1, 1)]),
        "void": np.full((1, 9000), np.inf),
        "bare": noise(1, 2),
    }
    for name, samples in signals.items():
        write_wav(tmp_path / f"{name}.wav", samples, 8000)
    (tmp_path / "torn.wav").write_text("no sound")
    assert "torn.wav" in lwagent("analyze", ".", "--report", "r.html", cwd=tmp_path).errors
    page = Page(tmp_path / "r.html")
    articles = {re.search(r"<h2>(\w+)", article)[1]: article for article in page.articles}
    assert articles.keys() == signals.keys()
    assert "torn.wav" in page.text
    assert "badge ok" not in page.html
    assert not re.search(r"\b(nan|inf|None)\b", page.html)
    assert plots(articles["thirteen"]) == ["Waveform"]
    assert "It takes 48 samples" in articles["thirteen"]
    assert 'class="gap"' in articles["holed"]
    for option in "--rpm", "--unit", "--baseline":
        assert f"(give {option})" in articles["bare"]


@pytest.mark.parametrize("rate", [0.1, 1, 7, 20])
def test_a_log_too_slow_for_the_velocity_band_has_no_velocity(tmp_path, rate):
    np.save(tmp_path / "a.npy", noise(1, 500, rate=1))
    options = "--rate", rate, "--unit", "g", "--json"
    (verdict,) = lwagent("analyze", "a.npy", *options, cwd=tmp_path).lines()
    assert "velocity_mm_s" not in verdict
    assert "take 2560 Hz" in verdict["inactive"]


@pytest.mark.parametrize("mark", [9.9e37, 1e25, -1e13])
def test_an_instruments_mark_for_an_overload_is_no_vibration(tmp_path, mark):
    samples = noise(1, 3)
    samples[0, 5000:5010] = mark
    write_wav(tmp_path / "a.wav", samples, 8000)
    outcome = lwagent("analyze", "a.wav", *KNOWN, "--json", cwd=tmp_path)
    assert ([one["health"] for one in outcome.lines()], outcome.errors) == (["sensor_fault"], "")


def test_names_stay_text_and_the_readers_notes_are_passed_on(tmp_path):
    name, channel = "<script>[red]{{1}}&amp;.csv", "<i>left"
    rows = "".join(f"{at / 8000},{value}\n" for at, value in enumerate(noise(1, 1)[0]))
    (tmp_path / name).write_text(f"time (s),{channel}\n{rows}")
    arguments = name, "--rate", 4000, "--rpm", 1500, "--unit", "g"
    page = report(tmp_path, *arguments)
    assert not {"script", "i"} & page.tags
    for text in page.text, lwagent("analyze", *arguments, cwd=tmp_path).succeeds().out:
        for words in name, channel, "file suggests 8000 Hz", "give --bearing", "give --power-kw":
            assert words in text


def test_channels_that_a_model_reads_together_are_each_plotted(tmp_path):
    write_wav(tmp_path / "run.wav", simulated("ball", 2, channels=2), 12000)
    (article,) = report(tmp_path, "run.wav", "--model", DEMO_MODEL).articles
    assert {"Spectrum, channel 0", "Spectrum, channel 1"} <= set(plots(article))


def test_of_many_recordings_all_have_a_verdict_and_the_worst_have_plots(tmp_path):
    for number in range(MOST_PLOTTED + 5):
        write_wav(tmp_path / f"{number:02}.wav", simulated("healthy", 1, seed=number), 12000)
    write_wav(tmp_path / "last.wav", simulated("inner_race", 3), 12000)
    page = report(tmp_path, ".", *KNOWN)
    assert "last.wav" in page.articles[0]
    assert [bool(plots(one)) for one in page.articles] == [True] * MOST_PLOTTED + [False] * 6
    assert f"The worst {MOST_PLOTTED} of these {MOST_PLOTTED + 6}" in page.text


def test_a_long_recording_is_not_held_for_its_plots(tmp_path):
    samples = np.tile(simulated("outer_race", 10), 60)
    entry = entry_for(write_wav(tmp_path / "long.wav", samples, 12000))
    analysis, gallery = Analysis(Given(speed=SpeedSpec(RPM)), Models([], Provider.CPU)), Gallery()
    tracemalloc.start()
    analysis.examine(entry, gallery)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert gallery.exhibits
    assert peak < samples.nbytes * 0.75


@pytest.mark.parametrize("name", ["missing/r.html", "folder.html", "run.wav"])
def test_a_bad_destination_is_refused_before_the_work(tmp_path, name):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "run.wav").write_text("kept")
    refusal = lwagent("analyze", "lost.wav", "--report", name, cwd=tmp_path).refusal()
    assert "Give --report a file" in refusal
    assert (tmp_path / "run.wav").read_text() == "kept"


def test_a_report_that_does_not_fit_on_the_disk_leaves_the_old_one(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    write_wav(tmp_path / "run.wav", noise(1, 1), 8000)
    (tmp_path / "r.html").write_text("old")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}}
    outcome = lwagent("analyze", "run.wav", "--report", "r.html", preexec_fn=small_disk, **options)
    assert "r.html: File too large" in outcome.refusal()
    assert (tmp_path / "r.html").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"r.html", "run.wav"}


@pytest.mark.parametrize(
    ("absent", "options"), [("jinja2", []), ("matplotlib", ["--report", "r.html", "--json"])]
)
def test_a_report_needs_no_training_library_and_a_verdict_none_of_its(tmp_path, absent, options):
    write_wav(tmp_path / "run.wav", noise(1, 1), 8000)
    script = (
        f"import sys; sys.modules.update(torch=None, sklearn=None, {absent}=None);"
        "from lwagent.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "analyze", "run.wav", *options]
    assert "run.wav" in subprocess.check_output(command, cwd=tmp_path, text=True)
    assert (tmp_path / "r.html").exists() == bool(options)


def test_80_columns_hold_a_row_for_each_channel_and_each_reason_once(tmp_path):
    for seed in range(8):
        samples = simulated("outer_race", 2, seed=seed)
        write_wav(tmp_path / f"pump_drive_end_{seed}.wav", samples, 12000)
    lines = on_terminal(*sorted(tmp_path.iterdir()), *KNOWN, "--power-kw", 400)
    assert max(len(line) for line in lines if str(tmp_path) not in line) <= 80
    row = r"pump_drive_end_\d\.wav +0 +warning +outer race +[AB] +\d\.\d+ "
    assert sum(bool(re.match(row, line)) for line in lines) == 8
    assert sum("--baseline" in line for line in lines) == 1
    assert "For the evidence of 3 more" in " ".join(lines)
