// One reading of all points, side by side.

import { follow, why } from "../api.js";
import { Chart } from "../chart.js";
import { choice, h } from "../dom.js";
import { KEY, drawTrend, span, trendPath } from "../trend.js";
import { READINGS, placeOf, pointPath } from "../words.js";

export function trendsView(main, signal) {
  const grid = h("div.grid.small");
  let [reading, reloads] = [];
  const reload = () => reloads.forEach((one) => one());

  function begin(points) {
    const known = (one) => points.some((point) => one.keys.some((key) => key in point));
    reading = READINGS.find(known) ?? READINGS[0];
    const names = READINGS.map((one, at) => [at, one.name]);
    const readings = choice("Reading", names, READINGS.indexOf(reading), ({ value }) => reload((reading = READINGS[value])));
    main.append(h("div.row.heading", h("h1", "Trends"), readings, span.choice(reload)), h("p.note", KEY), grid);
    reloads = points.map(chartOf);
  }
  function chartOf(point) {
    const chart = new Chart(signal, 160);
    const title = h("a", { href: `#/${pointPath(point)}` }, placeOf(point));
    const show = (trend) => drawTrend(chart, title, reading, trend) || chart.say(title, "No such reading in this time.");
    grid.append(chart.element);
    return follow(signal, span.everyS, () => trendPath(point, reading.keys), show, (error) => chart.say(title, why(error)));
  }
  return ({ machines }) => reloads ?? begin(machines.flatMap((machine) => machine.points));
}
