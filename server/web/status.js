/** The status page: it asks the node every few seconds, for as long as it is in view. */
import { Refusal, askStatus, openReport } from "./api.js";
import { showCards } from "./cards.js";
import { closeCommands } from "./commands.js";
import { decode } from "./decoder.js";
import { reason } from "./format.js";
import { showNodes } from "./nodes.js";
import { askForToken, showSignedIn, signingIn, token, watchSession } from "./session.js";
import { showTags, tagQuery, watchTagControls } from "./tags.js";
import { judge } from "./verdict.js";
import { find, setText } from "./view.js";

const POLL_MS = 2000;
/** A node with very many tags works harder on each answer, so it is asked less often. */
const TAGS_PER_POLL_MS = 15;
/** How long a failure stays in view. */
const RECENT_MS = 10000;

/** @param {import("./verdict.js").Verdict} verdict */
function showVerdict({ level, headline, explanation, command = "" }) {
  find("#verdict").dataset.level = level;
  setText(find("#headline"), headline);
  setText(find("#explanation"), explanation);
  setText(find("#remedy"), command);
  document.title = `${headline} · leafd`;
}

/** @param {unknown} error */
function showFailure(error) {
  find("main").classList.add("stale");
  if (error instanceof Refusal && (error.status === 401 || error.status === 403)) {
    closeCommands();
    find("main").hidden = true;
    const explanation = "This node shows its status to a token that has the @status grant.";
    showVerdict({ level: "", headline: "Sign in", explanation });
    askForToken(error.status);
  } else {
    const explanation = `${reason(error)} Any figures below are old. This page keeps trying.`;
    showVerdict({ level: "bad", headline: "No status from this node", explanation });
  }
}

/** @type {import("./api.js").Status[]} */
let recent = [];

/** @param {import("./api.js").Status} status */
function show(status) {
  const { name, host, version, clock_ms: nowMs } = status.node;
  recent = [...recent, status].filter(({ node }) => Math.abs(nowMs - node.clock_ms) < RECENT_MS);
  setText(find("#identity"), `${name} on ${host} · version ${version}`);
  const { address, identity } = status.store;
  setText(find("#address"), identity === null ? address : `${address} · identity ${identity}`);
  showSignedIn();
  showVerdict(judge(status, recent[0]));
  showCards(status);
  showNodes(status);
  find("main").classList.remove("stale");
  find("main").hidden = false;
  showTags(status);
}

let timer = 0;
let asking = false;

const question = () => JSON.stringify([tagQuery(), token, document.hidden]);

/** One request at a time: what the reader changes meanwhile is asked for straight after. */
async function refresh() {
  if (asking || signingIn || document.hidden) {
    return;
  }
  clearTimeout(timer);
  asking = true;
  const asked = question();
  const answer = await askStatus(tagQuery()).catch((/** @type {Error} */ error) => error);
  asking = false;
  if (asked !== question()) {
    timer = setTimeout(refresh);
    return;
  }
  const failed = answer instanceof Error;
  const tagCount = failed ? 0 : (answer.tag_summary?.total ?? 0);
  timer = setTimeout(refresh, Math.max(POLL_MS, tagCount / TAGS_PER_POLL_MS));
  if (failed) {
    showFailure(answer);
  } else {
    show(answer);
  }
}

/** A browser may freeze a tab that is out of view, so such a tab claims nothing. */
function followVisibility() {
  if (document.hidden && !signingIn) {
    showVerdict({ level: "", headline: "Asking the node…", explanation: "" });
    find("main").classList.add("stale");
    document.title = "leafd";
  }
  refresh();
}

watchSession(refresh);
watchTagControls(refresh);
find("#pasted").addEventListener("input", decode);
for (const link of document.querySelectorAll("a")) {
  link.addEventListener("click", (event) => {
    // A link cannot carry the token.
    if (token !== "") {
      event.preventDefault();
      openReport(link.getAttribute("href") ?? "").catch(showFailure);
    }
  });
}
document.addEventListener("visibilitychange", followVisibility);
refresh();
