/** The middle panel: the live graph, with its tools above and its legend below. */

import { box, button, element, setText } from "../common/dom.js";
import { numberBox, segments } from "../common/fields.js";
import { brief } from "../common/format.js";
import { icon } from "../common/icons.js";
import { sizeOf, surface, watchSize } from "../common/paint.js";
import { drawEdges, edgeShares, edgeValue, looksDifferent } from "./edges.js";
import { formulaCard } from "./formula.js";
import { edgeAt, locate, measure, room } from "./geometry.js";
import { layerCounter, layerHeads } from "./layers.js";
import { neuronLayer } from "./neurons.js";
import { drawTiles, TILE_HINTS } from "./tiles.js";

/** @import { Client } from "../common/client.js" */
/** @import { Edge, Geometry } from "./geometry.js" */

/** @param {Client} client */
export function networkPanel(client) {
  const scale = element("span");
  const legend = box("legend", box("key positive", "positive"), box("key negative", "negative"), scale);
  const hint = element("span", { class: "hint" });
  client.watch(["tiles", "graph"], ({ tiles, graph }) => setText(hint, graph.left_out || TILE_HINTS[tiles.kind]));
  const stopped = element("div", { class: "stopped", role: "alert" });
  client.watch(["status"], ({ status }) => setText(stopped, status.stopped));
  const formula = formulaCard(client);
  const parts = [tools(client), stage(client, scale, formula), stopped, formula, box("panel-foot", hint, legend)];
  return element("section", { class: "card network", "aria-label": "Network" }, ...parts);
}

/** @param {Client} client */
function tools(client) {
  const edges = segments("Edges show", { weights: "Weights", gradients: "Gradients" }, (name) =>
    client.send({ type: "prefer", edges: name }),
  );
  const seed = numberBox(client, "Seed", (value) => client.send({ type: "seed", seed: value }), 16);
  const reseed = button(
    { class: "chip", title: "Start again from other random weights" },
    () => client.send({ type: "seed" }),
    icon("dice"),
    "New seed",
  );
  const undo = button(
    { class: "chip", title: "Return to the run that the last change of data, shape or seed replaced" },
    () => client.send({ type: "undo" }),
    "Undo",
  );
  seed.node.className = "seed";
  client.watch(["preferences"], ({ preferences }) => edges.show(preferences.edges));
  client.watch(["settings", "refusal"], ({ settings }) => seed.show(settings.seed));
  client.watch(["status"], ({ status }) => undo.toggleAttribute("hidden", !status.can_undo));
  const seeding = box("seeding when-live", undo, reseed, seed.node);
  return box("panel-head", element("h2", {}, "Network"), layerCounter(client), seeding, edges.node);
}

/** @param {Client} client @param {HTMLElement} scale @param {HTMLElement} formula */
function stage(client, scale, formula) {
  const canvas = element("canvas", { class: "edges", "aria-hidden": "true" });
  const [heads, neurons] = [layerHeads(client), neuronLayer(client)];
  const node = box("stage", canvas, heads.node, neurons.node);
  /** @type {Geometry} */ let geometry;
  /** @type {Edge | null} */ let hovered = null;
  /** @type {{pen: CanvasRenderingContext2D, shares: number[]} | null} The edges on the canvas. */ let drawn = null;

  // Edges are the costliest part of a frame, so while training they stay until they would look different.
  const paint = () => {
    const { view, colors } = client;
    const { largest, shares } = edgeShares(view, geometry.edges);
    if (!drawn || !view.status.playing || view.step || looksDifferent(shares, drawn.shares)) {
      drawn = { pen: surface(canvas, geometry).pen, shares };
      drawEdges(drawn.pen, view, geometry, colors, hovered);
    }
    drawTiles(drawn.pen, view, geometry, colors);
    setText(scale, `widest edge ${brief(largest, 2)}`);
  };
  watchSize(node, () => {
    client.announce("graph");
    if (sizeOf(node).width) client.send({ type: "prefer", ...room(sizeOf(node)) });
  });
  client.watch(["graph", "plot", "options", "refusal"], (view) => {
    [geometry, hovered] = [measure(view.graph, sizeOf(node), view.tiles.kind !== "map"), null];
    heads.place(view, geometry);
    neurons.place(view, geometry);
  });
  let selected = "";
  client.watch(["graph", "plot", "step", "preferences", "colors"], () => {
    drawn = null;
  });
  client.watch(["graph", "plot", "values", "tiles", "status", "step", "selection", "preferences", "colors"], (view) => {
    const now = `${view.selection?.neuron} ${view.selection?.source}`;
    if (now !== selected) [drawn, selected] = [null, now];
    paint();
  });
  client.watch(["graph", "values", "step", "selection", "findings"], (view) => neurons.mark(view, geometry));
  client.watch(["graph", "step"], ({ graph, step }) => {
    const column = locate(graph, step?.neuron)?.column ?? graph.columns.length - 1;
    formula.style.setProperty("--pointer", `${geometry.x(graph.columns[column].x)}px`);
  });

  const ends = (/** @type {Edge} */ { column, index, source }) => {
    const { columns } = client.view.graph;
    return { neuron: columns[column].neurons[index].name, source: columns[column - 1].neurons[source].name };
  };
  const hover = (/** @type {Edge | null} */ edge) => {
    if (edge === hovered) return;
    [hovered, drawn] = [edge, null];
    canvas.style.cursor = edge ? "pointer" : "";
    canvas.title = edge ? `${ends(edge).source} → ${ends(edge).neuron}: ${brief(edgeValue(client.view, edge), 4)}` : "";
    paint();
  };
  const under = (/** @type {MouseEvent} */ event) => edgeAt(geometry?.edges ?? [], event.offsetX, event.offsetY);
  canvas.addEventListener("pointermove", (event) => hover(under(event)));
  canvas.addEventListener("pointerleave", () => hover(null));
  canvas.addEventListener("click", (event) => {
    const edge = under(event);
    client.send({ type: "select", ...(edge && ends(edge)) });
  });
  return node;
}
