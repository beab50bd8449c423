/**
 * The page's side of the conversation. One request is on its way at a time, and while training runs the page asks
 * for each tick itself. So a slow page or a slow network never builds a backlog, and a control waits one tick at most.
 */

import { base64Of, saveFile } from "./files.js";

/** @import { Colors } from "./paint.js" */
/** @import { Command, Host, Reply, View } from "./types.js" */
/** @typedef {keyof View | "colors" | "connection" | "message" | "waiting" | "refusal"} Topic */

const SECONDS_BETWEEN_DIAGNOSES = 3;
const SECONDS_TO_SETTLE = 0.25;

export class Client {
  view = /** @type {View} */ ({});
  colors = /** @type {Colors} */ ({});
  connected = false;
  /** @type {{kind: "error" | "notice", text: string} | null} */ message = null;
  /** @type {{id: string, command: Command} | null} The request that is on its way. */ waiting = null;

  /** @type {Command[]} */ #queue = [];
  /** @type {{topics: Topic[], draw: (view: View) => void}[]} */ #watchers = [];
  /** @type {Set<string>} */ #changed = new Set();
  #host;
  #timer = 0;
  #tickedAt = 0;
  #diagnosedAt = 0;
  #isDiagnosed = false;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  start() {
    this.#host.start(
      (reply) => this.#receive(reply),
      (connected) => {
        this.connected = connected;
        this.waiting = null;
        this.#queue = [];
        this.announce("connection");
        this.send({ type: "hello" });
      },
    );
  }

  /** Calls `draw` in the next frame after any of the topics changes. @param {Topic[]} topics @param {(view: View) => void} draw */
  watch(topics, draw) {
    this.#watchers.push({ topics, draw });
  }

  /** @param {...string} topics */
  announce(...topics) {
    if (!this.#changed.size && topics.length) requestAnimationFrame(() => this.#draw());
    for (const topic of topics) this.#changed.add(topic);
  }

  /** @param {Command} command */
  send(command) {
    this.#queue.push(command);
    this.#next();
  }

  /** For drags and held keys: replaces a command of the same type that has not left yet. @param {Command} command */
  sendLatest(command) {
    if (this.#queue.at(-1)?.type === command.type) this.#queue.pop();
    this.send(command);
  }

  /** @param {"table" | "open"} type @param {File} file */
  async upload(type, file) {
    const limit = this.view.options.upload_bytes;
    if (file.size > limit) {
      const megabytes = (file.size / 2 ** 20).toFixed(1);
      const wayOut = "Give it to the neuronet workbench command instead.";
      return this.say("error", `${file.name} has ${megabytes} MB, but the limit is ${limit / 2 ** 20} MB. ${wayOut}`);
    }
    try {
      this.send({ type, name: file.name, content: await base64Of(file) });
    } catch {
      this.say("error", `Cannot read ${file.name}. Choose a file, not a folder.`);
    }
  }

  /** An empty text clears the message. @param {"error" | "notice"} kind @param {string} text */
  say(kind, text) {
    this.message = text ? { kind, text } : null;
    this.announce("message", ...(kind === "error" ? ["refusal"] : []));
  }

  /** @param {Reply} reply */
  #receive(reply) {
    Object.assign(this.view, reply.view);
    this.announce(...Object.keys(reply.view));
    if (reply.view.values || reply.view.settings || reply.view.data) this.#isDiagnosed = false;
    // A reply without an id answers a request that could not be read; another id is for another view.
    if (this.waiting && (reply.id === this.waiting.id || (!reply.id && reply.error))) {
      const byUser = !["tick", "pause", "diagnose", "look", "prefer"].includes(this.waiting.command.type);
      if (reply.error && this.waiting.command.type === "tick") this.#queue.push({ type: "pause" });
      if (reply.error) this.say("error", reply.error);
      else if (reply.notice || (byUser && this.message)) this.say("notice", reply.notice ?? "");
      if (reply.file) saveFile(reply.file);
      if (reply.file?.notice) this.say("notice", reply.file.notice);
      this.waiting = null;
      this.announce("waiting");
    }
    this.#next();
  }

  #next() {
    clearTimeout(this.#timer);
    if (this.waiting || !this.connected) return;
    const command = this.#queue.shift();
    if (command) {
      this.waiting = { id: Math.random().toString(36).slice(2), command };
      this.announce("waiting");
      this.#host.send(this.waiting);
    } else if (this.view.status) this.#planOwnWork();
  }

  /** With nothing asked by the user: the next tick, or a diagnosis once things have settled. */
  #planOwnWork() {
    const { status, options, preferences } = this.view;
    const now = performance.now() / 1000;
    const diagnose = () => {
      [this.#diagnosedAt, this.#isDiagnosed] = [now, true];
      this.send({ type: "diagnose" });
    };
    const tick = () => {
      this.#tickedAt = performance.now() / 1000;
      this.send({ type: "tick" });
    };
    if (!status.playing) {
      if (!this.#isDiagnosed) this.#timer = setTimeout(diagnose, 1000 * SECONDS_TO_SETTLE);
      else if (status.diagnosing) this.#timer = setTimeout(() => this.send({ type: "look" }), 1000 * SECONDS_TO_SETTLE);
      return;
    }
    const wait = this.#tickedAt + options.speeds[preferences.speed].seconds - now;
    if (now - this.#diagnosedAt > SECONDS_BETWEEN_DIAGNOSES) diagnose();
    else if (wait > 0) this.#timer = setTimeout(tick, 1000 * wait);
    else tick();
  }

  #draw() {
    const changed = this.#changed;
    this.#changed = new Set();
    for (const { topics, draw } of this.#watchers) {
      // Until the first view has come there is nothing to draw, except word of the connection.
      if ((this.view.status || topics[0] === "connection") && topics.some((topic) => changed.has(topic))) {
        draw(this.view);
      }
    }
  }
}
