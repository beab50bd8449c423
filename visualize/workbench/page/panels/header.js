/** The top bar: opening a model, taking the work away, and the theme. */

import { box, button, element, setText } from "../common/dom.js";
import { filePicker } from "../common/fields.js";
import { icon } from "../common/icons.js";

/** @import { Client } from "../common/client.js" */

const DOWNLOADS = [
  ["model", "Model", "The weights as JSON, for neuronet.load and neuronet predict"],
  ["picture", "Picture", "The network, the fit and the loss as a PNG"],
  ["script", "Script", "Python that repeats this run, edits included"],
  ["recording", "Web page", "One HTML file that shows this run offline"],
];

/** @param {Client} client */
export function header(client) {
  const title = box("title");
  const downloads = DOWNLOADS.map(([what, label, hint]) => {
    const node = button({ class: "plain", title: hint }, () => client.send({ type: "download", what }), label);
    client.watch(["waiting"], () => node.classList.toggle("busy", client.waiting?.command.what === what));
    return node;
  });
  const flip = () => {
    const isDark = /** @type {HTMLElement} */ (title.closest(".workbench")).dataset.theme === "dark";
    client.send({ type: "prefer", theme: isDark ? "light" : "dark" });
  };
  client.watch(["data"], ({ data }) => setText(title, data.title));
  return element(
    "header",
    {},
    element("h1", {}, icon("logo"), "neuronet", element("span", {}, "workbench")),
    title,
    box("when-recorded badge", "recording"),
    box("when-live", filePicker(client, "open", "Open model")),
    element(
      "div",
      { class: "downloads when-live", role: "group", "aria-label": "Download" },
      element("span", {}, icon("download"), "Download"),
      ...downloads,
    ),
    button({ class: "plain", "aria-label": "Switch theme" }, flip, icon("theme")),
  );
}
