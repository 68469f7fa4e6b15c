// How the agent itself is doing.

import { follow } from "../api.js";
import { fill, h, table } from "../dom.js";
import { duration, figure, moment } from "../words.js";

const PROVIDERS = { cpu: "the CPU", cuda: "the GPU, with CUDA", tensorrt: "the GPU, with TensorRT" };

export function systemView(main, signal) {
  follow(signal, () => 2, () => "system", (told) => {
    const had = (key, words) => key in told && words(told[key]);
    const times = (stage) =>
      had(`${stage}_ms_p50`, (usual) => `${figure(usual)} ms; the slowest 1% take ${figure(told[`${stage}_ms_p99`])} ms`);
    const rows = [
      ["Agent", `${told.agent}, version ${told.version}`],
      ["Running for", had("uptime_s", duration)],
      ["Models run on", PROVIDERS[told.provider] ?? "No point has a model of its own"],
      ["From last sample to result", times("latency")],
      ["From verdict to broker", times("publish")],
      ["Windows classified", had("windows_total", (count) => count.toLocaleString())],
      ["Dropped samples", had("dropped_samples_total", (count) => (count ? count.toLocaleString() : "None"))],
      ["Broker", had("broker_connected", (connected) => (connected ? "Connected" : "Not connected. The log says why"))],
      ["Outbox", had("outbox_messages", (count) => (count ? `${count} event(s) wait for the broker` : "Empty"))],
      ["Store", had("store_mb", (mb) => told.store_problem ?? `${figure(mb)} MB, in order`)],
      ["Processor", had("cpu_percent", (share) => `${share.toFixed(0)}% of one core`)],
      ["Memory", had("memory_mb", (mb) => `${mb.toFixed(0)} MB`)],
      ["Board temperature", had("temperature_c", (degrees) => `${degrees.toFixed(0)} °C`)],
      ["Measured at", told.time ? moment(told.time) : "The first figures come within five seconds"],
    ];
    fill(main, h("h1", told.stale ? "The agent has stopped giving verdicts" : "System"),
      h(`div.card.${told.stale ? "stale" : ""}`, table(rows)));
  });
}
