/** The left panel: the data, the inspector or the findings. */

import { box, button, element, refiller, setText } from "../common/dom.js";
import { segments } from "../common/fields.js";
import { spoken } from "../common/format.js";
import { dataPanel } from "./data.js";
import { inspector } from "./inspector.js";

/** @import { Client } from "../common/client.js" */

/** @param {Client} client */
export function sidePanel(client) {
  const pages = { data: dataPanel(client), inspector: inspector(client), findings: findingsPanel(client) };
  const turnTo = (/** @type {string} */ wanted) => {
    tabs.show(wanted);
    for (const [name, page] of Object.entries(pages)) page.hidden = name !== wanted;
  };
  const tabs = segments("Panel", { data: "Data", inspector: "Inspector", findings: "Findings" }, turnTo);
  const count = tabs.buttons[2].appendChild(element("span", { class: "count" }));
  tabs.node.className = "tabs";
  turnTo("data");

  let selected = "";
  client.watch(["selection"], ({ selection }) => {
    const now = selection ? `${selection.neuron} ${selection.source}` : "";
    if (now !== selected) turnTo(now ? "inspector" : "data");
    selected = now;
  });
  client.watch(["findings"], ({ findings }) => setText(count, findings.length ? String(findings.length) : ""));
  return element("aside", { class: "card side" }, tabs.node, ...Object.values(pages));
}

/** @param {Client} client */
function findingsPanel(client) {
  const node = box("page findings");
  const refill = refiller(node);
  const link = (/** @type {string} */ neuron) =>
    button({ class: "chip" }, () => client.send({ type: "select", neuron }), neuron);
  client.watch(["findings"], ({ findings }) =>
    refill(findings, () => {
      const none = "Nothing looks wrong. Dead or saturated neurons, vanishing gradients and the like will show here.";
      if (!findings.length) return [element("p", { class: "hint" }, none)];
      return findings.map(({ code, message, neurons }) =>
        box(
          "finding",
          element("b", {}, spoken(code)),
          element("p", {}, message),
          box("chips", ...neurons.slice(0, 12).map(link)),
        ),
      );
    }),
  );
  return node;
}
