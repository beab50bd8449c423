/** The exported page. It answers the page's requests by looking up views that Python recorded. */

import { mount } from "../app.js";
import { bytesOf } from "../common/files.js";
import { locate } from "../network/geometry.js";

/** @import { Command, Reply, Selection, View } from "../common/types.js" */
/** @typedef {{base: View, frames: Partial<View>[], steps: Partial<View>[], start: number}} Recording */

/** @returns {Promise<Recording>} */
function readRecording() {
  const packed = new Blob([bytesOf(document.getElementById("recording")?.textContent ?? "")]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class Player {
  step = -1; // Before the first step, the frame shows.
  playing = false;
  /** @type {Selection | null} */ selection = null;

  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    this.frame = recording.start;
    this.preferences = recording.base.preferences;
    this.frames = recording.frames.map((frame) => ({ ...recording.base, ...frame }));
  }

  /** @param {Command} command @returns {Reply} */
  answer({ type, ...details }) {
    if (type === "diagnose" || type === "look") return { view: {} };
    if (["pause", "step", "back", "reset", "rewind"].includes(type)) this.playing = false;
    if (type === "play") this.play();
    else if (type === "tick") this.playing &&= this.advance();
    else if (type === "step") this.stepForward();
    else if (type === "back") this.step = Math.max(-1, this.step - 1);
    else if (type === "reset") this.rewind(0);
    else if (type === "rewind") this.rewind(Number(details.epoch));
    else if (type === "select") this.select(/** @type {Partial<Selection>} */ (details));
    else if (type === "prefer") this.preferences = { ...this.preferences, ...details };
    else if (type !== "hello" && type !== "pause") {
      return { view: {}, error: "This page is a recording. To change the run, open it with neuronet workbench." };
    }
    const view = { ...this.frames[this.frame], ...this.recording.steps[this.step] };
    const { preferences, selection, playing } = this;
    return { view: { ...view, preferences, selection, status: { ...view.status, playing } } };
  }

  /** The slowest speed plays the steps, and the others the frames. */
  get playsSteps() {
    return this.preferences.speed === 0 || this.frames.length === 1;
  }

  play() {
    this.playing = true;
    if (!this.playsSteps && this.frame === this.frames.length - 1) this.rewind(0);
    if (this.step === this.recording.steps.length - 1) this.step = -1;
  }

  /** False at the end. */
  advance() {
    if (this.playsSteps) return this.stepForward();
    this.step = -1;
    this.frame = Math.min(this.frame + 1, this.frames.length - 1);
    return this.frame < this.frames.length - 1;
  }

  stepForward() {
    this.frame = this.recording.start;
    this.step = Math.min(this.step + 1, this.recording.steps.length - 1);
    return this.step < this.recording.steps.length - 1;
  }

  /** @param {number} epoch */
  rewind(epoch) {
    const distances = this.frames.map(({ status }) => Math.abs(status.epoch - epoch));
    [this.frame, this.step] = [distances.indexOf(Math.min(...distances)), -1];
  }

  /** @param {Partial<Selection>} wanted */
  select({ neuron, source = null }) {
    const { graph } = this.recording.base;
    const place = locate(graph, neuron);
    this.selection = null;
    if (!neuron || !place) return;
    const rows = this.frames.map(({ values }) => {
      const { weights, bias } = values.columns[place.column];
      return place.column ? [...(weights[place.index] ?? []), bias[place.index]] : [];
    });
    const history = rows[0].map((_, line) => rows.map((row) => row[line]));
    this.selection = { neuron, source, epochs: this.frames.map(({ status }) => status.epoch), history };
  }
}

const player = new Player(await readRecording());
/** @type {(reply: Reply) => void} */
let deliver;
mount(
  document.body,
  {
    send: ({ id, command }) => queueMicrotask(() => deliver({ id, ...player.answer(command) })),
    start(receive, connected) {
      deliver = receive;
      connected(true);
    },
  },
  { keys: document },
);
