"""The page in Chromium. Each visit also fails on a console error or a request elsewhere."""

import re
import signal
import subprocess

import pytest
import soundfile
from playwright.sync_api import expect

from lwagent.mqtt.broker import free_port
from tests.rigs.broker import PASSWORD
from tests.rigs.browser import DESKTOP, PATIENCE_MS, PHONE, chromium, visit
from tests.rigs.command import COMMAND, daemon, write_configuration
from tests.rigs.web import Client

expect.set_options(timeout=PATIENCE_MS)
LOGIN = {"http_credentials": {"username": "fitter", "password": PASSWORD}}
MARKUP = '<img src="http://127.0.0.1:1/x" onerror="console.error(1)">'
# Whether a plot has pixels of the colour of alarms.
HAS_RED = """(canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && red > 150 && data[at + 1] < 60);
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def demo():
    command = [*COMMAND, "demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())[1]
            client = Client(int(port))
            client.wait_for("overview")
            yield process, client.url
        finally:
            process.send_signal(signal.SIGCONT)
            process.terminate()
            process.communicate(timeout=20)


def chart(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_a_fitter_follows_the_demos_fault_to_its_evidence_and_acknowledges_it(browser, demo):
    process, url = demo
    with visit(browser, url) as page, visit(browser, f"{url}#/alarms", PHONE) as phone:
        worst = page.locator(".machine").first
        expect(worst).to_contain_text("fan▲ Alarm")
        expect(page.locator(".machine").last).to_contain_text("pump✓ OK")
        expect(page.locator("h1")).to_have_text("1 of 2 machines needs attention")
        worst.get_by_text("The bearing's outer race is damaged.").click()

        expect(chart(page, "What your model hears")).to_contain_text(
            re.compile("outer race(9.|100)%")
        )
        expect(page.get_by_text("Learning what is normal")).to_be_visible()
        for title in ("Waveform", "Spectrum", "Envelope spectrum", "Velocity", "Acceleration"):
            expect(chart(page, title).locator("canvas")).to_be_visible()
        page.get_by_role("link", name="See the evidence").click()

        # A 6205's outer race at 1480 rpm: 3.585 × 24.67 Hz.
        expect(page.locator("h1")).to_have_text("Alarm at fan / drive_end")
        envelope = chart(page, "Envelope spectrum")
        expect(envelope).to_contain_text(re.compile(r"The evidence: .* multiples of 88(\.\d)? Hz"))
        assert envelope.locator("canvas").evaluate(HAS_RED)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the waveform").click()
        assert soundfile.info(download.value.path()).duration > 5

        expect(phone.locator("main")).to_contain_text("Not acknowledged")
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator(".verdict")).to_contain_text("Acknowledged · raised")
        expect(phone.locator("main")).to_contain_text("Acknowledged · last change")
        phone.get_by_label("Shelve").select_option(label="a day")
        expect(page.locator(".verdict")).to_contain_text("Shelved until")
        page.get_by_label("Label").fill("outer_race")
        page.get_by_role("button", name="Save the label").click()
        expect(page.get_by_role("status")).to_contain_text('as "outer_race"')
        page.once("dialog", lambda question: question.accept())
        page.get_by_role("button", name="Relearn the baseline").click()
        expect(page.get_by_role("status")).to_contain_text("Learning fan/drive_end anew")

        page.get_by_role("link", name="System").click()
        expect(page.locator("table")).to_contain_text(re.compile("the CPU.* ms.*OutboxEmpty"))
        process.send_signal(signal.SIGSTOP)
        expect(page.get_by_role("alert")).to_contain_text("Out of date: no answer from the agent")
        expect(page.locator("main")).to_have_css("filter", "grayscale(1)")
        process.send_signal(signal.SIGCONT)
        expect(page.get_by_role("alert")).to_be_empty()


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_each_view_fits_its_screen_behind_a_password(browser, plant, screen):
    with visit(browser, plant.client.url, screen, **LOGIN) as page:
        for link, wanted in [
            ("a quiet one", "No band differs"),
            ("Alarms", "Was warning"),
            ("See the evidence", "Five turns of the shaft"),
            ("System", "Dropped samples"),
            ("Trends", "fan / spare"),
        ]:
            page.get_by_role("link", name=link).first.click()
            expect(page.locator("main")).to_contain_text(wanted)
            assert fits(page), link
        with page.expect_response(re.compile("quiet.*seconds=31536000")):
            page.get_by_label("Time span").select_option(label="Last year")
        expect(page.locator("canvas:visible")).to_have_count(3)


def test_whatever_the_agent_says_stays_text(browser, plant):
    """Names in a configuration can hold no markup, but a device's and a model's labels can."""
    texts = "agent|sentence|message|evidence|name|version"

    def with_markup(route):
        answer = plant.client.ask(route.request.url.removeprefix(plant.client.url[:-1]))
        markup = MARKUP.replace('"', "'")
        route.fulfill(body=re.sub(f'("(?:{texts})":")', rf"\1{markup}", answer.body.decode()))

    alarm = plant.client.alarm_at("loud")["id"]
    with visit(browser, plant.client.url, **LOGIN) as page:
        page.route("**/api/**", with_markup)
        for view in ("points/fan/loud", "alarms", f"alarms/{alarm}", "system", ""):
            page.goto(f"{plant.client.url}#/{view}")
            expect(page.locator("main")).to_contain_text("<img src=")
            assert not page.locator("img").count()


def test_a_verdict_or_a_signal_that_has_stopped_coming_looks_stale(browser, plant):
    def aged(route):
        answer = plant.client.get(route.request.url.partition("/api/")[2])
        points = [point for one in answer.get("machines", []) for point in one["points"]]
        for point in points or [answer]:
            point |= {"stale": True, "age_s": 300, "time": "2020-01-01T00:00:00Z"}
        route.fulfill(json=answer)

    with visit(browser, plant.client.url, **LOGIN) as page:
        page.route("**/api/**", aged)
        expect(page.locator("h1")).to_have_text("The agent has stopped giving verdicts")
        expect(page.locator(".machine")).to_contain_text("Out of date")
        assert "✓ OK" not in page.locator("main").inner_text()
        page.get_by_role("link", name="a quiet one").click()
        expect(page.locator(".verdict")).to_contain_text("No verdict for 5 min")
        expect(page.locator(".live")).to_contain_text("Not live")
        expect(page.locator(".live .grid")).to_have_css("filter", "grayscale(1)")


def test_an_open_page_follows_a_reload_that_takes_a_channel_or_a_point_away(
    browser, tmp_path, mosquitto
):
    client, sensors = Client(free_port()), {"one": {"type": "simulator", "channels": 2}}

    def configure(*channels):
        points = {"other": {"sensor": "one"}}
        points |= {"end": {"sensor": "one", "channels": channels}} if channels else {}
        return write_configuration(
            tmp_path, mosquitto.port, sensors, points, web={"port": client.port}
        )

    def reload(*channels):
        configure(*channels)
        process.send_signal(signal.SIGHUP)

    with daemon(configure(0, 1)) as process:
        client.wait_for("overview")
        with (
            visit(browser, f"{client.url}#/points/fan/end") as page,
            visit(browser, f"{client.url}#/trends") as trends,
        ):
            page.get_by_label("Channel").select_option(label="Channel 2 of 2")
            expect(trends.locator("section:visible")).to_have_count(2)
            reload(0)
            expect(page.get_by_label("Channel")).to_have_count(0)
            expect(chart(page, "Waveform").locator("canvas")).to_be_visible()
            reload()
            expect(page.locator("main")).to_contain_text('watches no point "end"')
            expect(page.get_by_text("Live signal")).to_be_hidden()
            expect(trends.locator("section:visible")).to_have_count(1)
            for one in (page, trends):
                one.errors[:] = [error for error in one.errors if "status of 40" not in error]


def test_a_signal_or_a_verdict_that_cannot_be_had_leaves_nothing_looking_live(browser, plant):
    with visit(browser, f"{plant.client.url}#/points/fan/loud", **LOGIN) as page:
        plots = page.locator(".live canvas:visible")
        expect(plots).to_have_count(5)
        page.route("**/curves*", lambda route: route.fulfill(json={}))
        expect(page.locator(".live")).to_contain_text("No samples have come yet.")
        expect(plots).to_have_count(0)
        page.unroute("**/curves*")
        expect(plots).to_have_count(5)

        page.route("**/loud", lambda route: route.fulfill(status=404, json={"message": "Gone."}))
        baseline = page.locator("section", has_text="Relearn the baseline")
        expect(baseline).to_have_css("filter", "grayscale(1)")
        page.unroute("**/loud")
        expect(baseline).to_have_css("filter", "none")
        page.errors[:] = [error for error in page.errors if "status of 404" not in error]
