/** The small picture in each neuron of what it computes. A byte of 127 stands for zero. */

import { line, paintPixels, rgb, surface } from "../common/paint.js";

/** @import { Colors } from "../common/paint.js" */
/** @import { Tiles } from "../common/types.js" */
/** @typedef {{width: number, height: number}} Size */

export const TILE_HINTS = {
  curve: "Each neuron shows its output along the x axis.",
  map: "Each neuron shows its output across the plane.",
  histogram: "Each neuron shows how its output is spread over the data.",
};

/** @param {HTMLCanvasElement} canvas @param {Tiles} tiles @param {Uint8Array} bytes @param {Size} size @param {Colors} colors */
export function drawTile(canvas, tiles, bytes, size, colors) {
  if (tiles.kind === "curve") drawCurve(canvas, bytes, size, colors);
  else if (tiles.kind === "histogram") drawHistogram(canvas, bytes, size, colors);
  else {
    const [positive, negative] = [rgb(colors.positive), rgb(colors.negative)];
    const color = (/** @type {number} */ pixel) => (bytes[pixel] < 127 ? negative : positive);
    paintPixels(canvas, tiles.size, rgb(colors.zero), color, (pixel) => (0.9 * Math.abs(bytes[pixel] - 127)) / 127);
  }
}

/** @param {HTMLCanvasElement} canvas @param {Uint8Array} bytes @param {Size} size @param {Colors} colors */
function drawCurve(canvas, bytes, size, colors) {
  const { pen, width, height } = surface(canvas, size);
  const middle = height / 2;
  const points = Array.from(bytes, (byte, at) => [
    (at / (bytes.length - 1)) * width,
    middle - (byte / 127 - 1) * (middle - 2.5),
  ]);
  const shades = pen.createLinearGradient(0, 0, 0, height);
  shades.addColorStop(0.5, `${colors.positive}66`);
  shades.addColorStop(0.5, `${colors.negative}66`);
  line(pen, points, colors.ink, 1.3);
  pen.lineTo(width, middle);
  pen.lineTo(0, middle);
  pen.globalCompositeOperation = "destination-over";
  pen.fillStyle = shades;
  pen.fill();
}

/** Zero is in the middle. @param {HTMLCanvasElement} canvas @param {Uint8Array} bytes @param {Size} size @param {Colors} colors */
function drawHistogram(canvas, bytes, size, colors) {
  const { pen, width, height } = surface(canvas, size);
  const [step, middle] = [width / bytes.length, (bytes.length - 1) / 2];
  for (const [bin, byte] of bytes.entries()) {
    pen.fillStyle = bin < middle ? colors.negative : bin > middle ? colors.positive : colors.muted;
    pen.fillRect(bin * step, height, step - 0.4, (1 - byte / 127) * (height - 2));
  }
}
