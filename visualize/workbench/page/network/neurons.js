/** The neurons: a button over each tile, with its marks, and its numbers while stepping. */

import { box, button, element, refiller, setAttribute, setPressed, setText } from "../common/dom.js";
import { fixed } from "../common/format.js";

/** @import { Client } from "../common/client.js" */
/** @import { Gap, Node, View } from "../common/types.js" */
/** @import { Geometry } from "./geometry.js" */

/** @param {HTMLElement} node @param {number[]} centre */
function put(node, [x, y]) {
  Object.assign(node.style, { left: `${x}px`, top: `${y}px` });
  return node;
}

/** @param {Client} client */
export function neuronLayer(client) {
  const node = box("neurons");
  const refill = refiller(node);
  /** @type {ReturnType<typeof makeNeuron>[][]} */
  let columns = [];

  /** @param {View} view @param {Geometry} geometry */
  function place({ graph }, geometry) {
    node.style.setProperty("--tile-width", `${geometry.tileWidth}px`);
    node.style.setProperty("--tile-height", `${geometry.tileHeight}px`);
    node.style.setProperty("--label-room", `${geometry.margin - geometry.tileWidth / 2 - 11}px`);
    node.classList.toggle("roomy", geometry.isRoomy);
    const names = graph.columns.map(({ neurons }) => neurons.map(({ name, label }) => name + label));
    refill([names, geometry.centres, graph.sizes], () => {
      columns = graph.columns.map(({ neurons }, column) =>
        neurons.map((neuron, index) => makeNeuron(client, neuron, index === 0, geometry.centres[column][index])),
      );
      const gap =
        (/** @type {string} */ noun) =>
        (/** @type {Gap} */ { x, y, size }) =>
          put(box("gap", `${size.toLocaleString("en")} ${noun}`), [geometry.x(x), geometry.y(y)]);
      return [
        ...columns.flat().map(({ holder }) => holder),
        ...graph.columns.flatMap(({ gaps }) => gaps.map(gap("more"))),
        ...graph.layer_gaps.map(gap("more layers")),
      ];
    });
  }

  /** @param {View} view @param {Geometry} geometry */
  function mark(view, geometry) {
    for (const [column, neurons] of columns.entries()) {
      for (const [index, neuron] of neurons.entries()) markNeuron(neuron, view, column, index, geometry.isRoomy);
    }
  }

  node.addEventListener("keydown", (event) => {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!move) return;
    event.preventDefault();
    const tiles = columns.flat().map(({ tile }) => tile);
    tiles[tiles.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + move]?.focus();
  });
  return { node, place, mark };
}

/** Tab reaches the first neuron of each layer, and the up and down keys the rest.
 * @param {Client} client @param {Node} neuron @param {boolean} isFirst @param {number[]} centre */
function makeNeuron(client, { name, label }, isFirst, centre) {
  const attributes = { class: "tile", "aria-label": `Neuron ${name}`, tabindex: isFirst ? 0 : -1 };
  const tile = button(attributes, () => client.send({ type: "select", neuron: name }));
  const numbers = box("numbers");
  const side = name[0] === "x" ? "before" : name[0] === "y" ? "after" : "above";
  const text = element("span", { class: `label ${side}`, title: label }, label);
  const marks = ["finding", "breakpoint", "frozen"].map((kind) => element("i", { class: `mark-${kind}` }));
  const holder = put(element("div", { class: "neuron", "data-neuron": name }, tile, text, numbers, ...marks), centre);
  return { holder, tile, numbers };
}

/** @param {ReturnType<typeof makeNeuron>} parts @param {View} view @param {number} column @param {number} index @param {boolean} isRoomy */
function markNeuron({ holder, tile, numbers }, { graph, values, step, selection, findings }, column, index, isRoomy) {
  const { name, off, frozen, breakpoint } = graph.columns[column].neurons[index];
  const own = findings.filter(({ neurons }) => neurons.includes(name)).map(({ message }) => message);
  const [activation, delta] = [values.columns[column].activation[index], values.columns[column].delta[index]];
  const states = { off, frozen, breakpoint, troubled: own.length > 0, current: step?.neuron === name };
  for (const [state, isOn] of Object.entries(states)) holder.classList.toggle(state, isOn);
  setPressed(tile, selection?.neuron === name && !selection.source);
  setAttribute(tile, "title", [name, ...own].join("\n"));
  const known = /** @type {[string, number][]} */ ([
    ["a", activation],
    ["δ", delta],
  ]).filter(([, value]) => value !== null);
  const lines = known.map(([symbol, value]) => `${symbol} ${fixed(value, isRoomy ? 6 : 3)}`);
  setText(numbers, step ? lines.slice(isRoomy ? 0 : -1).join("\n") : "");
}
