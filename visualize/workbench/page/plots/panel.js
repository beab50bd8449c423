/** The right panel: the fit above, and the loss below. */

import { box, button, element, refiller, setText } from "../common/dom.js";
import { fixed } from "../common/format.js";
import { watchSize } from "../common/paint.js";
import { drawConfusion } from "./confusion.js";
import { drawFit } from "./fit.js";
import { lossPlot } from "./loss.js";

/** @import { Client } from "../common/client.js" */
/** @import { View } from "../common/types.js" */
/** @import { Frame } from "./axes.js" */

/** @param {Client} client */
export function outputPanel(client) {
  const title = element("h2");
  const hint = element("span", { class: "hint when-live" });
  client.watch(["plot"], ({ plot }) => {
    setText(title, plot.title);
    setText(hint, plot.takes_points ? "click to add a point" : "");
  });
  const lossHead = box(
    "panel-head",
    element("h2", {}, "Loss"),
    element("span", { class: "hint" }, "drag along it to rewind"),
  );
  return box(
    "output",
    element("section", { class: "card fit" }, box("panel-head", title, hint), fitPlot(client), fitLegend(client)),
    element("section", { class: "card losses" }, lossHead, scores(client), box("plot", lossPlot(client))),
  );
}

/** @param {Client} client */
function fitPlot(client) {
  const canvas = element("canvas", { role: "img", "aria-label": "Plot of the fit" });
  const empty = element("p", { class: "hint empty" }, "With data, the network's answers will show here.");
  /** @type {Frame | null} */
  let frame = null;
  watchSize(canvas, () => client.announce("fit"));
  client.watch(["plot", "fit", "step", "selection", "colors"], (view) => {
    const { plot, fit } = view;
    canvas.hidden = plot.kind === "none";
    empty.hidden = !canvas.hidden;
    canvas.classList.toggle("takes-points", plot.takes_points);
    if (fit.counts) drawConfusion(canvas, plot, fit.counts, client.colors);
    else if (!canvas.hidden) frame = drawFit(canvas, view, client.colors);
  });
  canvas.addEventListener("click", ({ offsetX: x, offsetY: y }) => {
    if (!frame || !client.view.plot.takes_points) return;
    const isInside = frame.left <= x && x <= frame.right && frame.top <= y && y <= frame.bottom;
    if (isInside) client.send({ type: "point", ...frame.valuesAt(x, y) });
  });
  return box("plot", canvas, empty);
}

/** On a map of classes, the legend also chooses the class of new points. @param {Client} client */
function fitLegend(client) {
  const node = box("legend");
  const refill = refiller(node);
  /** @param {View} view */
  const keys = ({ plot, preferences }) => {
    const tested = plot.test.x.length > 0;
    if (plot.kind === "curve" || plot.kind === "parity") {
      const network = plot.kind === "curve" ? box("key ink", "network") : "";
      return [box("key spot positive", "training"), tested ? box("key spot negative", "test") : "", network];
    }
    if (plot.kind !== "map") return [];
    const classes = plot.classes.slice(0, 10).map(({ label, color }, brush) => {
      const pressed = String(plot.takes_points && preferences.brush === brush);
      const attributes = { class: "key spot", "aria-label": `Add points of class ${label}`, "aria-pressed": pressed };
      const key = button(attributes, () => client.send({ type: "prefer", brush }), element("span", {}, label));
      key.style.setProperty("--key", client.colors.tone(color));
      key.disabled = !plot.takes_points;
      return key;
    });
    const amounts = [box("key spot negative", "low"), box("key spot positive", "high")];
    return [...(classes.length ? classes : amounts), tested ? box("key spot rimmed", "test point") : ""];
  };
  client.watch(["plot", "preferences", "colors"], (view) => {
    const { kind, classes, test, takes_points } = view.plot;
    refill([kind, classes, test.x.length, takes_points, view.preferences.brush, client.colors.ink], () => keys(view));
  });
  return node;
}

/** @param {Client} client */
function scores(client) {
  /** @param {"train" | "test"} part @param {string} label @param {string} color */
  const score = (part, label, color) => {
    const loss = element("output", { "aria-label": `${label} loss`, "aria-live": "off" });
    const accuracy = element("output", { class: "accuracy", "aria-label": `${label} accuracy`, "aria-live": "off" });
    client.watch(["status"], ({ status }) => {
      const share = status[`${part}_accuracy`];
      setText(loss, fixed(status[`${part}_loss`], 5));
      setText(accuracy, share === null ? "" : `${(100 * share).toFixed(1)}% right`);
    });
    return box("score", box(`key ${color}`, label), loss, accuracy);
  };
  return box("scores", score("train", "Training", "positive"), score("test", "Test", "negative"));
}
