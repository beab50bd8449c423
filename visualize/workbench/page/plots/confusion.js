/** How often each class is taken for each other class. */

import { mix, surface } from "../common/paint.js";
import { fitText } from "./axes.js";

/** @import { Colors } from "../common/paint.js" */
/** @import { Plot } from "../common/types.js" */

/** @param {HTMLCanvasElement} canvas @param {Plot} plot @param {number[][]} counts @param {Colors} colors */
export function drawConfusion(canvas, { classes, x, y }, counts, colors) {
  const { pen, width, height } = surface(canvas);
  Object.assign(pen, { font: `11px ${colors.font}`, textBaseline: "middle" });
  const names = Math.min(70, Math.max(...classes.map(({ label }) => pen.measureText(label).width))) + 24;
  const side = Math.min(width - names - 4, height - 40);
  const [cell, left, top] = [side / counts.length, (width + names - side) / 2, (height - 36 - side) / 2];
  /** @param {string} text @param {number} px @param {number} py @param {string} color @param {CanvasTextAlign} align */
  const write = (text, px, py, color, align = "center") => {
    Object.assign(pen, { fillStyle: color, textAlign: align });
    pen.fillText(text, px, py);
  };
  for (const [truth, row] of counts.entries()) {
    const total = row.reduce((sum, count) => sum + count, 0) || 1;
    const middle = (truth + 0.5) * cell;
    for (const [answer, count] of row.entries()) {
      const share = Math.sqrt(count / total);
      pen.fillStyle = mix(colors.zero, truth === answer ? colors.positive : colors.negative, share);
      pen.fillRect(left + answer * cell, top + truth * cell, cell - 1, cell - 1);
      const fits = count && pen.measureText(String(count)).width < cell - 2 && cell > 12;
      if (fits)
        write(String(count), left + (answer + 0.5) * cell, top + middle, share > 0.7 ? colors.paper : colors.ink);
    }
    if (truth % Math.ceil(11 / cell)) continue;
    write(fitText(pen, classes[truth].label, 70), left - 5, top + middle, colors.muted, "right");
    write(fitText(pen, classes[truth].label, Math.max(cell - 2, 14)), left + middle, top + side + 10, colors.muted);
  }
  write(x.name, left + side / 2, top + side + 26, colors.muted);
  pen.translate(left - names + 8, top + side / 2);
  pen.rotate(-Math.PI / 2);
  write(y.name, 0, 0, colors.muted);
}
