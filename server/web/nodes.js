/** The nodes that share this one's database. */
import { counted, duration } from "./format.js";
import { fill, find, fromTemplate } from "./view.js";

/** @import { Status } from "./api.js" */

const section = find("#nodes");

/** @param {Status} status */
export function showNodes({ node, store, nodes }) {
  section.hidden = nodes.length === 0;
  const running = nodes.filter(({ state }) => state === "running").length;
  const ageMs = node.clock_ms - node.skew_ms - (store.listed_at_ms ?? 0);
  fill(section, { count: `${counted(running, "node")} running, as listed ${duration(ageMs / 1000)} ago` });

  const list = find("ul", section);
  while (list.children.length > nodes.length) {
    list.lastElementChild?.remove();
  }
  nodes.forEach(({ host, listeners, version, datacenter, worker, state, seen_at_ms: seenMs }, i) => {
    const item = list.children[i] ?? list.appendChild(fromTemplate("#node-item"));
    fill(/** @type {HTMLElement} */ (item), {
      host,
      listeners,
      version: `version ${version}`,
      worker: worker === null ? "no worker" : `worker ${worker}, datacenter ${datacenter}`,
      state: [state, state === "silent" ? "warn" : ""],
      seen: `seen ${new Date(seenMs).toISOString().slice(0, 19).replace("T", " ")} UTC`,
    });
  });
}
