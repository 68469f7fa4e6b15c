// The frame: it follows the overview, says when that is out of date, and shows the view that the address names.
//
// A view is a function of the page's `main`, a signal that ends it, and the parts of its address.
// It may give a function, which is then called with each new overview.
// It begins anew when the agent's points have changed.

import { Refusal, follow } from "./api.js";
import { fill, h } from "./dom.js";
import { alarmView } from "./views/alarm.js";
import { alarmsView } from "./views/alarms.js";
import { overviewView } from "./views/overview.js";
import { pointView } from "./views/point.js";
import { systemView } from "./views/system.js";
import { trendsView } from "./views/trends.js";
import { duration, moment, needsAnswer } from "./words.js";

const TABS = { "": "Machines", alarms: "Alarms", trends: "Trends", system: "System" };
// By the first part of the address, and the number of parts after it.
const VIEWS = { "alarms/0": alarmsView, "alarms/1": alarmView, "points/2": pointView, "trends/0": trendsView, "system/0": systemView };
const CUT_OFF_S = 4;

let overview, heardAt, refusal, ending, update, tab;
const openedAt = Date.now();

function route() {
  const [name = "", ...parts] = location.hash.split("/").slice(1);
  const main = document.querySelector("main");
  ending?.abort();
  ending = new AbortController();
  tab = name in TABS ? name : "";
  main.replaceChildren();
  scrollTo(0, 0);
  update = (VIEWS[`${name}/${parts.length}`] ?? overviewView)(main, ending.signal, ...parts.map(decodeURIComponent));
  if (overview) update?.(overview);
  frame();
}

function frame() {
  const waiting = overview?.alarms.filter(needsAnswer).length;
  const silentS = (Date.now() - (heardAt ?? openedAt)) / 1000;
  const cutOff = silentS > CUT_OFF_S;
  const links = Object.entries(TABS).map(([name, title]) =>
    h("a", { href: `#/${name}`, "aria-current": name === tab && "page" }, title,
      name === "alarms" && waiting > 0 && h("b", { title: "not acknowledged" }, waiting)),
  );
  fill(document.querySelector("nav"), links);
  fill(document.getElementById("agent"), overview?.agent ?? "lwagent");
  const since = heardAt ? ` What you see is from ${moment(heardAt)}.` : "";
  fill(
    document.getElementById("trouble"),
    cutOff && h("p", `Out of date: ${refusal ?? `no answer from the agent for ${duration(silentS)}.`}${since}`),
    overview?.store_problem && h("p", overview.store_problem),
  );
  document.body.classList.toggle("cut-off", cutOff);
  document.title = `${cutOff ? "(out of date) " : waiting ? `(${waiting}) ` : ""}${overview?.agent ?? ""} – lwagent`;
}

function hear(answer) {
  const rearranged = overview && answer.arranged !== overview.arranged;
  [overview, heardAt, refusal] = [answer, Date.now(), undefined];
  if (rearranged) return route();
  update?.(overview);
  frame();
}

const miss = (error) => (refusal = error instanceof Refusal ? error.message : undefined);

addEventListener("commanded", follow(new AbortController().signal, () => 1, () => "overview", hear, miss));
addEventListener("hashchange", route);
setInterval(frame, 1000);
route();
