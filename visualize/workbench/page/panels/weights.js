/** The inspector's controls for single weights. */

import { box, button, element, setPressed, setText } from "../common/dom.js";
import { field, numberBox } from "../common/fields.js";
import { fixed } from "../common/format.js";
import { icon } from "../common/icons.js";

/** @import { Client } from "../common/client.js" */
/** @import { Selection, View } from "../common/types.js" */
/** @typedef {{node: HTMLElement, show: (view: View) => void}} Part */
/** @typedef {{column: number, index: number}} Place */

/** @param {Client} client @param {Selection} selection @param {Place} place @param {number} from @returns {Part} */
export function edgeTools(client, { neuron, source }, { column, index }, from) {
  const hold = () => client.view.graph.columns[column].holds?.[index][from];
  const edit = (/** @type {string} */ action) => client.send({ type: "edit", neuron, source, action });
  const chip = { class: "chip" };
  const freeze = button(chip, () => edit(hold() === "frozen" ? "unfreeze" : "freeze"), icon("freeze"), "Freeze");
  const cut = button(chip, () => edit(hold() === "cut" ? "reconnect" : "cut"), icon("cut"), "Cut");
  const input = element("input", { type: "range", "aria-label": "Drag to change", step: 0.01 });
  input.addEventListener("input", () =>
    client.sendLatest({ type: "edit", neuron, source, action: "set", value: input.valueAsNumber }),
  );
  /** @param {View} view */
  const show = ({ values }) => {
    setPressed(freeze, hold() === "frozen");
    setPressed(cut, hold() === "cut");
    input.disabled = hold() === "cut";
    if (input.matches(":active")) return;
    const weight = values.columns[column].weights[index][from] ?? 0;
    const reach = Math.max(3, Math.ceil(1.5 * Math.abs(weight)));
    Object.assign(input, { min: -reach, max: reach, value: weight });
  };
  return { node: box("stack when-live", box("chips", freeze, cut), field("Drag to change", input)), show };
}

/** @param {Client} client @param {Selection} selection @param {Place} place @param {string[]} sources @returns {Part} */
export function weightTable(client, selection, place, sources) {
  const { graph } = client.view;
  const { layer, bias_holds } = graph.columns[place.column];
  const isEdge = sources.includes(selection.source ?? "");
  const all = bias_holds[place.index] === "cut" ? sources : ["bias", ...sources];
  const rows = all
    .filter((source) => !isEdge || source === selection.source || source === "bias")
    .map((source) => weightRow(client, selection.neuron, source, place, sources.indexOf(source)));
  const gradient = element("span");
  const head = box("weight-row caption", element("span", {}, "from"), element("span", {}, "weight"), gradient);
  const missing = graph.sizes[layer - 1] - sources.length;
  const note = element("p", { class: "hint" }, missing ? `and ${missing.toLocaleString("en")} more, not drawn` : "");
  /** @param {View} view */
  const show = (view) => {
    setText(gradient, view.step ? "gradient" : "mean gradient");
    for (const row of rows) row.show(view);
  };
  return { node: box("weights", head, ...rows.map(({ node }) => node), note), show };
}

/** `from` is −1 for the bias. @param {Client} client @param {string} neuron @param {string} source @param {Place} place @param {number} from @returns {Part} */
function weightRow(client, neuron, source, { column, index }, from) {
  const hold = () => {
    const { holds, bias_holds } = client.view.graph.columns[column];
    return from < 0 ? bias_holds[index] : holds?.[index][from];
  };
  const edit = (/** @type {string} */ action, value = 0) =>
    client.send({ type: "edit", neuron, source, action, value });
  const name = from < 0 ? "bias" : `weight from ${source}`;
  const weight = numberBox(client, name[0].toUpperCase() + name.slice(1), (value) => edit("set", value), 5);
  const gradient = element("output", { "aria-label": `Gradient of ${source}`, "aria-live": "off" });
  const tool = (/** @type {string} */ verb) => ({ class: "plain when-live", "aria-label": `${verb} ${source}` });
  const freeze = button(tool("Freeze"), () => edit(hold() === "frozen" ? "unfreeze" : "freeze"), icon("freeze"));
  const cut = button(tool("Cut"), () => edit(hold() === "cut" ? "reconnect" : "cut"), icon("cut"));
  const pick = () => client.send({ type: "select", neuron, source });
  const label =
    from < 0 ? element("span", {}, "bias") : button({ class: "link", title: "Inspect this edge" }, pick, source);
  cut.hidden = from < 0;
  /** @param {View} view */
  const show = ({ values, options }) => {
    const own = values.columns[column];
    weight.show(from < 0 ? own.bias[index] : own.weights[index][from]);
    weight.node.disabled = options.recorded || hold() === "cut";
    setText(gradient, fixed(from < 0 ? own.bias_gradient[index] : own.gradients[index][from]));
    setPressed(freeze, hold() === "frozen");
    setPressed(cut, hold() === "cut");
  };
  return { node: box("weight-row", label, weight.node, gradient, freeze, cut), show };
}
