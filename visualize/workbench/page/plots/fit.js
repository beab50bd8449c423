/** What the network has learned: a curve, a map of the plane, or its predictions against the truth. */

import { element } from "../common/dom.js";
import { bytesOf } from "../common/files.js";
import { dot, line, mix, paintPixels, ramp, sizeOf, surface } from "../common/paint.js";
import { drawAxes } from "./axes.js";

/** @import { Colors } from "../common/paint.js" */
/** @import { Fit, Plot, Points, View } from "../common/types.js" */
/** @import { Frame } from "./axes.js" */

const pixels = element("canvas");
const stamp = { canvas: element("canvas"), key: /** @type {unknown[]} */ ([]) };

/** @param {HTMLCanvasElement} canvas @param {View} view @param {Colors} colors */
export function drawFit(canvas, { plot, fit, step, selection }, colors) {
  const frame = drawAxes(canvas, colors, plot.x, plot.y, { isSquare: plot.kind !== "curve" });
  const { pen, toX, toY } = frame;
  if (fit.field) drawField(frame, plot, fit.field, colors);
  if (fit.predicted) {
    line(
      pen,
      [plot.x.low, plot.x.high].map((end) => [toX(end), toY(end)]),
      colors.muted,
      1,
    );
  }
  if (fit.predicted) drawParts(frame, plot, fit.predicted, colors);
  else stampPoints(frame, plot, colors);
  if (fit.line) {
    const step = (frame.right - frame.left) / (fit.line.length - 1);
    line(
      pen,
      fit.line.map((y, index) => [frame.left + index * step, toY(y)]),
      colors.ink,
      2.2,
    );
  }
  if (fit.sample && (step || selection)) {
    const at = [toX(fit.sample[0]), toY(fit.sample[1])];
    dot(pen, at, 7, "transparent", colors.ink, 5);
    dot(pen, at, 7, "transparent", colors.focus, 3);
  }
  return frame;
}

/** Points that stand still are drawn once, and then copied. @param {Frame} frame @param {Plot} plot @param {Colors} colors */
function stampPoints(frame, plot, colors) {
  const { canvas } = frame.pen;
  const key = [plot, colors, canvas.width, canvas.height];
  const size = sizeOf(canvas);
  if (key.some((part, index) => part !== stamp.key[index])) {
    stamp.key = key;
    drawParts({ ...frame, pen: surface(stamp.canvas, size).pen }, plot, undefined, colors);
  }
  frame.pen.drawImage(stamp.canvas, 0, 0, canvas.width / devicePixelRatio, canvas.height / devicePixelRatio);
}

/** The smaller part goes on top. @param {Frame} frame @param {Plot} plot @param {Fit["predicted"]} predicted @param {Colors} colors */
function drawParts(frame, plot, predicted, colors) {
  const parts = /** @type {const} */ (["train", "test"]).toSorted((a, b) => plot[b].x.length - plot[a].x.length);
  for (const part of parts) drawPoints(frame, plot, plot[part], predicted?.[part], part === "test", colors);
}

/** @param {Frame} frame @param {Plot} plot @param {NonNullable<Fit["field"]>} field @param {Colors} colors */
function drawField({ pen, left, top, right, bottom }, plot, field, colors) {
  const classes = plot.classes.map(({ color }) => colors.tone(color));
  const hues = classes.length ? classes : [colors.negative, colors.positive];
  const ramps = hues.map((hue) => ramp(colors.zero, mix(colors.zero, hue, 0.5)));
  const kinds = bytesOf(field.classes);
  paintPixels(pixels, field.size, bytesOf(field.strength), (at) => ramps[kinds[at] % ramps.length]);
  pen.drawImage(pixels, left, top, right - left, bottom - top);
}

/** On a map, colour gives the class and test points have a dark rim; elsewhere colour tells the two sets apart.
 * @param {Frame} frame @param {Plot} plot @param {Points} points @param {(number | null)[] | undefined} predicted
 * @param {boolean} isTest @param {Colors} colors */
function drawPoints({ pen, toX, toY, left, right }, plot, points, predicted, isTest, colors) {
  const count = plot.train.x.length + plot.test.x.length;
  const radius = (count > 300 ? 2.6 : count > 60 ? 2.9 : 4.2) * Math.min(1.3, Math.sqrt((right - left) / 260));
  const hues = plot.classes.map(({ color }) => colors.tone(color));
  const isMap = plot.kind === "map";
  const rim = isMap ? (isTest ? colors.ink : colors.paper) : "transparent";
  pen.globalAlpha = isMap || count <= 60 ? 1 : 0.6;
  for (const [index, x] of points.x.entries()) {
    const shade = points.shade[index];
    let fill = isTest ? colors.negative : colors.positive;
    if (isMap) fill = hues[shade] ?? mix(colors.zero, shade < 0 ? colors.negative : colors.positive, Math.abs(shade));
    dot(pen, [toX(x), toY((predicted ?? points.y)[index])], radius, fill, rim, 0.8);
  }
  pen.globalAlpha = 1;
}
