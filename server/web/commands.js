/** Commands to paste into a shell, spelled for this very node. */
import { urlOf } from "./api.js";
import { named } from "./format.js";
import { fill, find } from "./view.js";

/** @import { Status, Tag } from "./api.js" */
/** @typedef {Status["node"]} Node */

const dialog = /** @type {HTMLDialogElement} */ (find("#commands"));

/**
 * With a count, the answer ends its line.
 * @param {Node} node
 * @param {string} path
 * @param {string} query
 */
function curl(node, path, query = "count=1") {
  const url = `${urlOf("api/")}${path}?${query}`.replaceAll("'", "%27");
  const bearer = node.auth_file === null ? "" : ' -H "Authorization: Bearer $TOKEN"';
  const asIs = /\/\.\.?$/.test(path) ? " --path-as-is" : ""; // a tag may be named ".."
  return `curl${bearer}${asIs} '${url}'`;
}

/** @param {Node} node */
const tokenNote = ({ auth_file: file }) =>
  file === null
    ? ""
    : `Set TOKEN to a token whose line in ${file} names the tag, or has *. ` +
      "The node reads that file again on SIGHUP.";

/** @param {Node} node */
function addingFields(node) {
  const { command, user } = node.leafctl;
  const secret = command.includes(":?")
    ? " First set the variable that it names as the node has it; secrets are not shown here."
    : "";
  return {
    before: `Run this on ${node.host}${user === null ? "" : `, as ${user}`}.${secret}`,
    commands: `${command} tag add orders\n\n${curl(node, "segment/get/orders")}`,
    after: tokenNote(node),
  };
}

export const closeCommands = () => dialog.close();

/** @param {Node} node */
export const showFirstSteps = (node) => fill(find("#no-tags"), addingFields(node));

/** @param {Node} node */
export function showHowToAdd(node) {
  fill(dialog, { title: "Add a tag, and get its first ID", ...addingFields(node) });
  dialog.showModal();
}

/**
 * The path and query that get an ID, and a remark on them.
 * @param {Tag} tag
 * @returns {[string, string, string]}
 */
function wayToAsk({ tag, digits, rule }) {
  const name = encodeURIComponent(tag);
  if (rule?.keyed) {
    return [`id/${name}`, "key=example&count=1", "Each key that you name has its own counter. "];
  }
  if (rule?.mode || rule?.restart || (rule?.pattern && digits === null)) {
    return [`id/${name}`, "count=1", ""];
  }
  const remark = "For IDs that rise across all nodes, write sequence in place of segment. ";
  return digits === null
    ? [`segment/get/${name}`, "count=1", remark]
    : [`opaque/get/${name}`, `digits=${digits}&count=1`, ""];
}

/**
 * @param {Node} node
 * @param {Tag} tag
 */
export function showHowToGet(node, tag) {
  const [path, query, remark] = wayToAsk(tag);
  fill(dialog, {
    title: `Get an ID of ${named(tag)}`,
    before: "Raise the count for a batch.",
    commands: curl(node, path, query),
    after: remark + tokenNote(node),
  });
  dialog.showModal();
}
