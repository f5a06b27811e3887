/** The one thing that someone on call needs: will IDs keep flowing, and for how long? */
import { counted, duration, lag, named, percent, sentence, whole } from "./format.js";

/** @import { Status, Tag } from "./api.js" */
/**
 * @typedef {{level: import("./view.js").Level, headline: string, explanation: string,
 *   command?: string}} Verdict
 */

export const SKEW_WARNING_MS = 5000;
export const USED_WARNING = 0.8;
export const USED_ALARM = 0.95;

/**
 * Names the first few of `count` tags.
 * @param {Tag[]} tags
 * @param {number} count
 */
function listed(tags, count) {
  const others = count > tags.length ? [`${whole(count - tags.length)} more`] : [];
  return new Intl.ListFormat("en").format([...tags.map(named), ...others]);
}

/**
 * @param {Status} status
 * @param {Tag["concern"]} concern
 */
const pressing = ({ tag_summary: summary }, concern) =>
  summary?.pressing.filter((tag) => tag.concern === concern) ?? [];

/**
 * Empty if no tag is failing.
 * @param {Status} status
 */
const failingTags = (status) => listed(pressing(status, "failing"), status.tag_summary?.failing ?? 0);

/**
 * What would stop first without the store, at the recent rates.
 * @param {Status} status
 * @returns {{what: string, seconds: number} | undefined}
 */
function firstToRunOut({ node, snowflake, tag_summary: summary }) {
  const supplies = [];
  const tag = summary?.shortest_runway;
  if (tag) {
    supplies.push({ what: `the tag ${named(tag)}`, seconds: tag.runway_seconds ?? 0 });
  }
  if (snowflake && !snowflake.pinned) {
    const seconds = ((snowflake.span_end_ms ?? 0) - node.clock_ms) / 1000;
    supplies.push({ what: "the snowflake span", seconds });
  }
  return supplies.sort((one, other) => one.seconds - other.seconds)[0];
}

/**
 * @param {Status} status
 * @returns {string}
 */
function outlook(status) {
  const first = firstToRunOut(status);
  if (!first) {
    return "No buffer is being drawn on at the moment.";
  }
  return first.seconds < 1
    ? `Nothing is held in reserve for ${first.what}.`
    : `Without its store this node could serve for ${duration(first.seconds)}; ` +
        `${first.what} would run out first.`;
}

/**
 * @param {Status} status
 * @param {string} problem
 * @returns {Verdict}
 */
function judgeOutage(status, problem) {
  const first = firstToRunOut(status);
  const spent = first !== undefined && first.seconds < 1;
  const supply = !first
    ? "Buffered IDs are still served."
    : spent
      ? sentence(`${first.what} has run out`)
      : sentence(`${first.what} runs out first`);
  const failing = failingTags(status);
  const timeLeft = first ? `: ${duration(first.seconds)} of IDs left` : "";
  const state = spent ? ", and some IDs have run out" : failing ? ", and requests fail" : timeLeft;
  return {
    level: "bad",
    headline: `The store is down${state}`,
    explanation:
      `${sentence(problem)} ${failing && `Requests fail for ${failing}. `}${supply} Sequence IDs ` +
      "and tags with nothing buffered fail until it is back. The node keeps trying, and needs " +
      "no restart.",
  };
}

/** The errors that are no fault of the caller's. */
const FAILURE_CODES = ["unavailable", "overloaded", "exhausted"];

/** @param {Tag} tag */
const moreRoom = ({ rule }) =>
  rule?.max
    ? "Widen what holds its IDs and raise the last one with leafctl tag set --max, or use a new tag."
    : "Move its callers to a new tag or, for opaque IDs, to more digits.";

/**
 * The most pressing of what fails, or is about to, although the store answers.
 * @param {Status} status
 * @param {Status} earlier
 * @returns {[string, string] | undefined}
 */
function alarm(status, earlier) {
  const { node, store, snowflake, traffic, tag_summary: summary } = status;
  /** @param {string[]} codes */
  const told = (codes) => `Callers have just been told “${codes.join("” and “")}”. The log says why.`;
  if (store.held) {
    return [
      "Reservations are held",
      "The database has restarted or changed, and the nodes are putting back what they remember. " +
        "That takes about 10 s at most. Buffered IDs are still served.",
    ];
  }
  const stopped = pressing(status, "stopped");
  if (summary?.stopped) {
    return [`A rule has stopped ${listed(stopped, summary.stopped)}`, sentence(stopped[0].problem ?? "")];
  }
  const failing = pressing(status, "failing");
  if (failing.length > 0) {
    const codes = new Set(failing.map((tag) => tag.refused?.error ?? ""));
    return [`Requests fail for ${failingTags(status)}`, told([...codes])];
  }
  if (snowflake && node.clock_ms >= snowflake.layout_end_ms) {
    return ["Snowflake IDs have run out", "The layout's time bits are used up."];
  }
  if (snowflake?.worker === null) {
    return ["No snowflake worker", "Snowflake IDs fail until one is leased. The log says why."];
  }
  if (summary?.exhausted) {
    const spent = pressing(status, "exhausted");
    return [`No IDs are left for ${listed(spent, summary.exhausted)}`, moreRoom(spent[0])];
  }
  const codes = FAILURE_CODES.filter((code) => traffic.errors[code] > earlier.traffic.errors[code]);
  if (codes.length > 0) {
    return ["Some requests are failing", told(codes)];
  }
  const [fullest] = pressing(status, "space");
  return fullest?.used >= USED_ALARM
    ? [`The tag ${named(fullest)} has used ${percent(fullest.used)} of its IDs`, moreRoom(fullest)]
    : undefined;
}

/**
 * The most pressing of the troubles that can wait.
 * @param {Status} status
 * @returns {[string, string] | undefined}
 */
function warning(status) {
  const { node, store, snowflake, tag_summary: summary } = status;
  if (summary?.low_on_runway) {
    return [`${counted(summary.low_on_runway, "tag")} would not outlast a short outage`, ""];
  }
  if (summary?.low_on_space) {
    return [
      `${counted(summary.low_on_space, "tag")} with over 80% of the ID space used`,
      `See ${listed(pressing(status, "space"), summary.low_on_space)}.`,
    ];
  }
  if (snowflake && Math.abs(node.skew_ms) >= SKEW_WARNING_MS) {
    return [
      `The ID clock and the host's are ${lag(Math.abs(node.skew_ms))} apart`,
      "IDs stay unique, but the times in them are off.",
    ];
  }
  if (store.repairs > 0) {
    return ["The store has lost commits", "This node has repaired what it saw. Check its log."];
  }
  if (store.risks.length > 0) {
    return ["IDs are flowing, but the database could lose commits", ""];
  }
  return undefined;
}

/**
 * @param {Status} status
 * @param {Status} earlier
 * @returns {Verdict}
 */
export function judge(status, earlier) {
  const { node, store } = status;
  if (node.state === "draining") {
    const explanation = "It answers until the drain is over. Callers should move to another.";
    return { level: "warn", headline: "This node is stopping", explanation };
  }
  if (node.state === "starting") {
    const explanation =
      `${sentence(store.problem ?? "it has not answered yet")} ` +
      "The node keeps trying, and its log has the cause.";
    return { level: "bad", headline: "Waiting for the store", explanation };
  }
  if (store.in_doubt) {
    const failing = failingTags(status);
    const explanation =
      `Counters that could repeat IDs are refused. ${failing && `Requests fail for ${failing}. `}` +
      `To skip past what may have been issued, run this on ${node.host}:`;
    const command = `${node.leafctl.command} store resume`;
    return { level: "bad", headline: "The store may be a restored backup", explanation, command };
  }
  if (store.problem !== null) {
    return judgeOutage(status, store.problem);
  }
  const urgent = alarm(status, earlier);
  if (urgent) {
    return { level: "bad", headline: urgent[0], explanation: urgent[1] };
  }
  const [headline, advice] = warning(status) ?? [];
  return headline
    ? { level: "warn", headline, explanation: `${advice} ${outlook(status)}` }
    : { level: "good", headline: "IDs are flowing", explanation: outlook(status) };
}
