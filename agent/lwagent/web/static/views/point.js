// One measuring point: its verdict, its signal, its trends and what the verdict rests on.

import { answers, relearning } from "../actions.js";
import { follow, why } from "../api.js";
import { Chart, colour } from "../chart.js";
import { Curves } from "../curves.js";
import { fill, h } from "../dom.js";
import { KEY, drawTrend, span, trendPath } from "../trend.js";
import {
  READINGS, alarmPath, amount, badge, duration, isAt, percent, phaseOf, placeOf, pointPath, sentenceOf, standingOf, tone,
} from "../words.js";

const MODELS = { classifier: "What your model hears", diagnosis: "What the built-in model hears" };
// The longest unbroken run of the last ten seconds may have ended a while ago.
const OLD_SIGNAL_S = 12;
// Less would blow a change that means nothing up to the size of a fault.
const LEAST_CHANGE_DB = 10;

export function pointView(main, signal, machine, point) {
  const place = { machine, point };
  const [verdict, baseline, models] = [h("div"), h("section.card.wide"), h("div.grid")];
  const bands = new Chart(signal, 200, true);
  const [live, trends] = [liveSignal(signal, place), trendsOf(signal, place)];
  const rest = h("div", live.element, trends, h("h2", "Change from normal"), h("div.grid", baseline, bands.element), models);
  let [details, alarms] = [undefined, []];
  main.append(h("h1", placeOf(place)), verdict, rest);

  const grey = (stale) => [baseline, models, bands.element].forEach((part) => part.classList.toggle("stale", stale));
  function show() {
    fill(verdict, verdictCard(details, alarms));
    fill(baseline, learning(details));
    fill(models, probabilityCards(details));
    drawBands(bands, details.bands);
    grey(details.stale);
  }
  const fail = (error) => {
    details = undefined;
    fill(verdict, h("p.card", why(error)));
    grey(true);
  };
  follow(signal, () => 1, () => pointPath(place), (answer) => show((details = answer)), fail);
  return (overview) => {
    alarms = overview.alarms.filter(isAt(place));
    rest.hidden = !overview.machines.some((one) => one.points.some(isAt(place)));
    live.age(overview.time);
    if (details) show();
  };
}

function verdictCard(point, alarms) {
  const standing = standingOf(point);
  const figures = READINGS.filter((reading) => amount(reading, point)).map((reading) =>
    h("div", h("dt", reading.name), h("dd", amount(reading, point))),
  );
  return h(
    `section.card.toned.verdict.${tone(standing)}`,
    h("div.row", badge(standing), h("span.sentence", sentenceOf(point))),
    h("p", point.message),
    h("div", alarms.map((alarm) =>
      h("div.row.actions",
        answers(alarm),
        h("a.button", { href: `#/${alarmPath(alarm)}` }, "See the evidence"),
        h("span.note", (alarms.length > 1 || alarm.sentence !== point.sentence) && `${alarm.evidence} `, phaseOf(alarm))),
    )),
    h("dl.figures", figures),
    point.unjudged.length > 0 && h("p.note.actions", `Left out of this verdict – ${point.unjudged.join(" ")}`),
  );
}

function liveSignal(signal, place) {
  const note = h("span.note");
  const curves = new Curves(signal, () => reload());
  let takenAt;
  const reload = follow(signal, () => 2, () => `${pointPath(place)}/curves${curves.query}`, (answer) => {
    takenAt = answer.time;
    curves.element.hidden = !takenAt;
    if (takenAt) curves.show(answer);
  });
  return {
    element: h("div.live", h("div.row.heading", h("h2", "Live signal"), curves.channels, note), curves.element),
    /** By the agent's clock, which need not agree with the browser's. */
    age(now) {
      const seconds = (Date.parse(now) - Date.parse(takenAt)) / 1000;
      const old = seconds > OLD_SIGNAL_S;
      curves.element.classList.toggle("stale", old);
      fill(note, !takenAt ? "No samples have come yet." : old && `Not live: this is from ${duration(seconds)} ago.`);
    },
  };
}

function trendsOf(signal, place) {
  const [note, grid, charts] = [h("p.note"), h("div.grid.small"), new Map()];
  const shown = READINGS.flatMap((reading) => reading.keys);
  let own = [];
  function show(trend) {
    const drawn = [...READINGS, ...own.map((key) => ({ keys: [key], name: key }))].filter((reading) => {
      if (!charts.has(reading.name)) grid.append(charts.set(reading.name, new Chart(signal, 160)).get(reading.name).element);
      const chart = charts.get(reading.name);
      return drawTrend(chart, reading.name, reading, trend) || chart.hide();
    });
    note.textContent = drawn.length ? KEY : "The machine was not seen running in this time.";
    grid.classList.remove("stale");
    // A reading that has a limit of the user's is worth a trend too.
    const limited = [...new Set(trend.limits.map((limit) => limit.reading))].filter((key) => !shown.includes(key));
    if (String(limited) !== String(own)) reload((own = limited));
  }
  const fail = (error) => {
    note.textContent = why(error);
    grid.classList.add("stale");
  };
  const reload = follow(signal, span.everyS, () => trendPath(place, [...shown, ...own]), show, fail);
  return h("div.trends", h("div.row.heading", h("h2", "Trends"), span.choice(reload)), note, grid);
}

function learning(point) {
  const progress = point.baseline_progress;
  let words = "The baseline waits until the machine runs steadily.";
  if (progress !== undefined) {
    words = progress < 1 ? `Learning what is normal: ${percent(progress)} done.` : "The baseline is learned.";
  }
  return [h("p", words), h("progress", { value: progress ?? 0, hidden: !(progress < 1) }), h("div.actions", relearning(point))];
}

function drawBands(chart, bands) {
  if (!bands.length) return chart.hide();
  const beyond = bands.filter((band) => band.beyond).length;
  const count = beyond ? `${beyond} of ${bands.length} bands, in red, differ` : "No band differs";
  const reach = 1.15 * Math.max(LEAST_CHANGE_DB, ...bands.map((band) => Math.abs(band.change_db)));
  const changes = (wanted) => bands.map((band) => (band.beyond === wanted ? band.change_db : null));
  const bars = (name) => ({ fill: colour(name), width: 0, paths: uPlot.paths.bars({ size: [0.8] }) });
  // By their number of third octaves from 1 kHz.
  const places = bands.map((band) => Math.round(3 * Math.log2(band.hz / 1000)));
  const hz = (place) => 1000 * 2 ** (place / 3);
  const values = (_, ticks) => ticks.map((tick) => Math.round(hz(tick)));
  chart.draw("What differs from the baseline", `${count} by more than is normal. Up is louder, and 6 dB is double.`, {
    data: [places, changes(false), changes(true)],
    series: [bars("muted"), bars("alarm")],
    x: { unit: "Hz", range: [places[0] - 0.5, places.at(-1) + 0.5], value: hz, axis: { incrs: [3, 6, 9], values } },
    y: { unit: "dB", range: [-reach, reach] },
  });
}

function probabilityCards({ probabilities }) {
  return Object.entries(probabilities).map(([model, classes]) =>
    h("section.card",
      h("h3", MODELS[model]),
      h("p.note", "How likely each condition is. The verdict also takes evidence, or time."),
      h("div.shares", classes.map(({ name, probability = 0 }) => [
        h("span", name), h("progress", { value: probability.toFixed(2) }), h("span", `${Math.round(100 * probability)}%`),
      ]))),
  );
}
