/** The controls that change the network's shape. */

import { box, button, element, refiller, setText } from "../common/dom.js";
import { choice, numberBox } from "../common/fields.js";
import { counted } from "../common/format.js";
import { icon } from "../common/icons.js";

/** @import { Client } from "../common/client.js" */
/** @import { Column, View } from "../common/types.js" */
/** @import { Geometry } from "./geometry.js" */

/** @param {string} noun @param {(by: number) => void} change @param {HTMLElement} middle */
function counter(noun, change, middle) {
  const round = { class: "round when-live" };
  return box(
    "counter",
    button({ ...round, "aria-label": `Remove ${noun}` }, () => change(-1), icon("minus")),
    middle,
    button({ ...round, "aria-label": `Add ${noun}` }, () => change(1), icon("plus")),
  );
}

/** @param {Client} client */
export function layerCounter(client) {
  const text = element("span");
  client.watch(["graph"], ({ graph }) => setText(text, counted(graph.sizes.length - 2, "hidden layer")));
  return counter("a layer", (by) => client.send({ type: "layers", by }), text);
}

/** One head above each column. @param {Client} client */
export function layerHeads(client) {
  const node = box("heads");
  const refill = refiller(node);
  /** @type {ReturnType<typeof layerHead>[]} */
  let heads = [];
  /** @param {View} view @param {Geometry} geometry */
  const place = (view, geometry) => {
    refill(
      view.graph.columns.map(({ layer, title }) => [layer, title]),
      () => {
        heads = view.graph.columns.map((column) => layerHead(client, column));
        return heads.map((head) => head.node);
      },
    );
    node.style.setProperty("--head-width", `${Math.min(96, geometry.between - 4)}px`);
    for (const [index, head] of heads.entries()) {
      head.node.style.left = `${geometry.x(view.graph.columns[index].x)}px`;
      head.show(view);
    }
  };
  return { node, place };
}

/** @param {Client} client @param {Column} column */
function layerHead(client, { layer, title }) {
  const change = (/** @type {object} */ details) => client.send({ type: "layer", layer, ...details });
  const size = numberBox(client, `Neurons in ${title}`, (wanted) => change({ size: wanted }));
  const activation = choice(`Activation of ${title}`, (name) => change({ activation: name }));
  const plainSize = box("counter");
  const isHidden = title.startsWith("hidden");
  const sizing = isHidden ? counter(`a neuron in ${title}`, (by) => change({ by }), size.node) : plainSize;
  /** @param {View} view */
  const show = ({ graph, options }) => {
    size.show(graph.sizes[layer]);
    setText(plainSize, graph.sizes[layer].toLocaleString("en"));
    if (layer)
      activation.show(isHidden ? options.activations : options.output_activations, graph.activations[layer - 1]);
    size.node.disabled = activation.node.disabled = options.recorded;
  };
  return {
    node: box("head", element("span", { class: "caption" }, title), sizing, layer ? activation.node : ""),
    show,
  };
}
