"""How fast the page draws a year, and what open browsers cost the sampling.

python -m benchmarks.web
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from lwagent.inference.folder import DEMO_MODEL, open_model_folder
from lwagent.mqtt.broker import free_port
from tests.rigs.broker import Listener, Mosquitto, listening
from tests.rigs.browser import chromium, visit
from tests.rigs.command import daemon, write_configuration
from tests.rigs.web import Client, fill_year

HISTORY_POINTS, YEAR_S, DRAWS = 16, 365 * 86_400, 5
SETTLING_S = 15
# From the choice of a span to the frame after the last point's answer, by the browser's clock.
# Each draw has a span of its own, so that none is answered from what the agent has kept.
DRAW = """async ([seconds, points]) => {
    const select = document.querySelector("select[aria-label='Time span']");
    select.add(new Option("", seconds, true, true));
    const drawn = new Set(), plain = CanvasRenderingContext2D.prototype.clearRect;
    const began = performance.now();
    await new Promise((resolve) => {
        CanvasRenderingContext2D.prototype.clearRect = function (...area) {
            if (drawn.add(this).size === points) resolve();
            plain.apply(this, area);
        };
        select.dispatchEvent(new Event("change"));
    });
    CanvasRenderingContext2D.prototype.clearRect = plain;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return (performance.now() - began) / 1000;
}"""


@dataclass
class Running:
    client: Client
    listener: Listener
    process: psutil.Process
    configuration: Path


@contextmanager
def agent(points, own, sensor=None, **more):
    """With a year of history. Each point has its own `sensor`, or else a simulator."""
    names = [f"point{number}" for number in range(points)]
    sensors = {name: sensor or _simulator(seed) for seed, name in enumerate(names)}
    fan = {"rpm": 1480, "points": {name: {"sensor": name, **own} for name in names}}
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(folder := Path(scratch)) as broker:
        fill_year(folder / "state", [("fan", name) for name in names])
        client = Client(free_port())
        more |= {"machines": {"fan": fan}, "web": {"port": client.port}}
        path = write_configuration(folder, broker.port, sensors, {}, **more)
        with daemon(path) as process, listening(broker.port) as listener:
            client.wait_for("overview")
            yield Running(client, listener, psutil.Process(process.pid), path)


def _simulator(seed):
    """The first has a fault."""
    card = open_model_folder(DEMO_MODEL).card
    signal = {"rate": card.rate_hz, "channels": len(card.channels), "seed": seed}
    return {"type": "simulator", "fault": None if seed else "outer_race", **signal}


def time_the_year(browser):
    with (
        agent(HISTORY_POINTS, {}) as running,
        visit(browser, f"{running.client.url}#/trends") as page,
    ):
        page.evaluate(f"sessionStorage.setItem('span', {YEAR_S // 2})")
        page.reload()
        page.locator("canvas").nth(HISTORY_POINTS - 1).wait_for()
        seconds = [page.evaluate(DRAW, [YEAR_S + more, HISTORY_POINTS]) for more in range(DRAWS)]
    print(
        f"A year of {HISTORY_POINTS} points is drawn in {statistics.median(seconds):.2f} s "
        f"(median of {DRAWS}; the slowest took {max(seconds):.2f} s).\n"
    )


def time_the_sampling(browser, points, seconds):
    # Browsers run on other machines than the agent, so here they must give way to it.
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            for thread in child.threads():
                psutil.Process(thread.id).nice(19)
    print("| Browsers | Dropped samples | p50, ms | p99, ms | Worst p99, ms | CPU | Memory, MB |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    own = {"model": DEMO_MODEL, "bearing": "6205"}
    with agent(points, own) as running, ExitStack() as stack:
        client = running.client
        time.sleep(SETTLING_S)
        _row(0, running, seconds)
        views = [f"points/fan/point{number % points}" for number in range(3)]
        views += [f"alarms/{client.alarm_at('point0')['id']}", "trends"]
        for view in views:
            page = stack.enter_context(visit(browser, f"{client.url}#/{view}"))
            page.locator("canvas").first.wait_for()
        _row(len(views), running, seconds)


def _row(browsers, running, seconds):
    """Each report has the percentiles of 5 s. The first began too early to count."""
    before = len(running.listener.payloads("telemetry"))
    time.sleep(seconds)
    reports = running.listener.payloads("telemetry")[before + 1 :]
    p50, p99, cpu = (
        [report[key] for report in reports]
        for key in ("latency_ms_p50", "latency_ms_p99", "cpu_percent")
    )
    print(
        f"| {browsers} | {reports[-1]['dropped_samples_total']} | {statistics.median(p50):.1f} "
        f"| {statistics.median(p99):.1f} | {max(p99):.1f} | {statistics.fmean(cpu):.0f}% "
        f"| {running.process.memory_info().rss / 1e6:.0f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.web", description=__doc__)
    parser.add_argument("--only", choices=("year", "sampling"))
    parser.add_argument("--points", type=int, default=4, help="while the sampling is timed")
    parser.add_argument("--seconds", type=int, default=60, help="for each row; 15 or more")
    given = parser.parse_args()
    with chromium() as browser:
        if given.only != "sampling":
            time_the_year(browser)
        if given.only != "year":
            time_the_sampling(browser, given.points, given.seconds)


if __name__ == "__main__":
    main()
