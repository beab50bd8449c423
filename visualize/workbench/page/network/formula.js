/** The current step's formula with its numbers, on a card under the graph that points at its neuron. */

import { box, element, refiller, setText } from "../common/dom.js";
import { choice } from "../common/fields.js";

/** @import { Client } from "../common/client.js" */
/** @import { Row } from "../common/types.js" */

const PHASES = ["forward", "loss", "backward", "update"];

/** @param {Client} client */
export function formulaCard(client) {
  const working = element("div", { class: "working", role: "status", "aria-label": "Working", tabindex: 0 });
  const refill = refiller(working);
  const phases = PHASES.map((phase) => element("li", {}, phase));
  const [neuron, place] = [element("h3"), element("span", { class: "place" })];
  const unit = choice(
    "Size of a move",
    (name) => client.send({ type: "prefer", unit: name }),
    (name) => `by ${name}`,
  );
  const head = box("formula-head", element("ol", { class: "phases" }, ...phases), neuron, place, unit.node);
  const node = box("formula", head, working);
  unit.node.className = "when-live";
  node.hidden = true;

  client.watch(["step", "preferences"], ({ step, preferences, options }) => {
    node.hidden = !step;
    if (!step) return;
    setText(neuron, step.neuron ?? "");
    setText(place, step.place);
    for (const phase of phases) phase.classList.toggle("now", phase.textContent === step.phase);
    unit.show(options.units, preferences.unit);
    refill(step, () => [
      ...step.equations.map((rows) => box("equation", ...rows.flatMap(cells))),
      element("p", { class: "hint" }, step.notes.join(" ")),
    ]);
  });
  return node;
}

/** A long sum wraps between its terms. @param {Row} row @param {number} index @param {Row[]} rows */
function cells([left, sign, right], index, rows) {
  const terms = right.split(/ (?=[+−=] )/).map((term) => element("span", { class: "term" }, term));
  const isResult = right.includes(" = ") || index === rows.length - 1;
  const sum = box(isResult ? "right result" : "right", ...terms.flatMap((term) => [term, " "]));
  return [box("left", left), box("sign", sign), sum];
}
