/** The table of tags. The node filters, sorts and pages them, so any number costs the same here. */
import { showFirstSteps, showHowToAdd, showHowToGet } from "./commands.js";
import { compact, duration, percent, whole } from "./format.js";
import { USED_ALARM, USED_WARNING } from "./verdict.js";
import { Trend, fill, find, findControl, fromTemplate } from "./view.js";

/** @import { Rule, Status, Tag, TagSummary } from "./api.js" */
/** @typedef {{element: HTMLElement, trend: Trend}} Row */

const PAGE_SIZE = 50;
const LISTING_STALE_MS = 300000;
const YEAR_S = 365 * 24 * 3600;

const section = find("#tags");
const filter = findControl("#filter");
const order = findControl("#order");
const previous = findControl("#previous");
const next = findControl("#next");

// The address holds the view, so that it outlasts a reload and can be sent to someone.
const address = new URLSearchParams(location.search);
filter.value = (address.get("filter") ?? "").slice(0, filter.maxLength);
order.value = address.get("order") ?? "";
order.value ||= "concern";
let offset = Number(/^\d{1,9}$/.exec(address.get("offset") ?? "") ?? 0);

/** @type {Map<string, Row>} */
let rows = new Map();

export const tagQuery = () => ({
  filter: filter.value.trim(),
  order: order.value,
  offset: String(offset),
  limit: String(PAGE_SIZE),
});

function keepInAddress() {
  const usual = ["filter=", "order=concern", "offset=0", `limit=${PAGE_SIZE}`];
  const chosen = Object.entries(tagQuery()).filter((entry) => !usual.includes(entry.join("=")));
  const url = new URL(document.URL);
  url.search = String(new URLSearchParams(chosen));
  history.replaceState(null, "", url);
}

/** @param {() => void} refresh is called whenever the reader asks for other tags */
export function watchTagControls(refresh) {
  /** @param {number} to */
  const turn = (to) => {
    offset = Math.max(0, to);
    keepInAddress();
    if (section.getBoundingClientRect().top < 0) {
      section.scrollIntoView();
    }
    refresh();
  };
  filter.addEventListener("input", () => turn(0));
  order.addEventListener("change", () => turn(0));
  previous.addEventListener("click", () => turn(offset - PAGE_SIZE));
  next.addEventListener("click", () => turn(offset + PAGE_SIZE));
}

/**
 * How long the tag lasts without the store, and a remark on that.
 * @param {Tag} tag
 * @param {number} held
 * @returns {[string, string]}
 */
function supply(tag, held) {
  const { concern, refused, runway_seconds: seconds } = tag;
  if (concern === "failing" && refused) {
    const spent = refused.error === "exhausted" || (tag.issued !== "0" && seconds === 0);
    return [spent ? "run out" : "failing", `“${refused.error}” ${duration(refused.seconds_ago)} ago`];
  }
  if (concern === "exhausted") {
    return ["used up", ""];
  }
  if (!tag.has_buffers) {
    return ["–", "every ID needs it"];
  }
  const unmeasured = held === 0 ? "no buffer" : "idle";
  return [
    seconds === null ? unmeasured : duration(seconds),
    tag.sequence_per_second >= 0.01 ? "sequence IDs need it" : "",
  ];
}

/** @param {Rule} rule */
const ruleText = ({ mode, digits, pattern, keyed, restart, zone }) =>
  [
    mode && `${mode} only${digits ? `, ${digits} digits` : ""}`,
    pattern && `\u2068${pattern}\u2069`,
    keyed && "a counter for each key",
    restart && `restarts each ${restart}`,
    zone,
  ]
    .filter(Boolean)
    .join(" · ");

/**
 * The share of the ID space that is used, and a remark on that.
 * @param {Tag} tag
 * @param {number} held
 * @returns {[string, string]}
 */
function space(tag, held) {
  const { max, keyed, restart } = tag.rule ?? {};
  if (!tag.known || ((keyed || restart) && !max)) {
    return ["–", tag.known ? "no last ID" : ""];
  }
  if (tag.used_by_plain_ids) {
    return [percent(tag.used), "by plain IDs, which must stay shorter"];
  }
  const reached = tag.used > 0 ? `to ${whole(BigInt(tag.high_water) - 1n)}` : "nothing reserved";
  if (!max) {
    return [percent(tag.used), reached];
  }
  const rate = tag.buffered_per_second + tag.sequence_per_second;
  const seconds = (Number(tag.unreserved) + held) / rate;
  const outlook = keyed
    ? ", for the fullest key"
    : restart
      ? `, this ${restart}`
      : seconds > 0 && seconds < YEAR_S
        ? `; ${duration(seconds)} left at this node's rate`
        : "";
  return [percent(tag.used), `${reached} of ${whole(BigInt(max))}${outlook}`];
}

/**
 * @param {Row} row
 * @param {Tag} tag
 * @param {Status["node"]} node
 */
function showRow({ element, trend }, tag, node) {
  const rate = trend.add(BigInt(tag.issued), node.clock_ms);
  const left = Number(tag.current_left);
  const spare = Number(tag.spare_left);
  const refusing = ["stopped", "failing", "exhausted"].includes(tag.concern ?? "");
  const [runway, caveat] = supply(tag, left + spare);
  const [used, reserved] = space(tag, left + spare);
  element.classList.toggle("active", tag.loaded || refusing);
  element.classList.toggle("stopped", tag.problem !== null);
  element.classList.toggle("unbuffered", !tag.has_buffers);
  fill(element, {
    name: [tag.tag, refusing || tag.used >= USED_ALARM ? "bad" : ""],
    width: tag.digits === null ? "" : `opaque, ${tag.digits} digits`,
    description: tag.known ? (tag.description ?? "") : "Not known to exist",
    rule: tag.rule ? ruleText(tag.rule) : "",
    example: tag.rule?.pattern && tag.example ? `e.g. \u2068${tag.example}\u2069` : "",
    problem: tag.problem === null ? "" : `Stopped: ${tag.problem}`,
    rate: compact(rate ?? tag.buffered_per_second + tag.sequence_per_second),
    refused: [tag.refused?.per_second ? `${compact(tag.refused.per_second)} more refused` : "", "bad"],
    buffers: tag.has_buffers
      ? `${compact(left)} of ${compact(Number(tag.current_size))} + ${compact(spare)} spare`
      : "committed before each answer",
    runway,
    caveat,
    used,
    reserved,
  });
  trend.draw(find(".plot", element));
  find(".current i", element).style.width = `${(100 * left) / (Number(tag.current_size) || 1)}%`;
  find(".spare i", element).style.width = spare > 0 ? "100%" : "0";
  find(".used i", element).style.width = `${100 * tag.used}%`;
  find("th", element).title = tag.description ?? "";
  find("button", element).onclick = () => showHowToGet(node, tag);
  const short = tag.concern === "runway" ? (left + spare === 0 ? "bad" : "warn") : "";
  find(".runway", element).dataset.level = refusing ? "bad" : short;
  find(".buffers", element).dataset.level = refusing ? "bad" : short;
  find(".space", element).dataset.level =
    tag.used >= USED_ALARM ? "bad" : tag.used >= USED_WARNING ? "warn" : "";
}

/** @param {Status} status */
function showRows({ tags, node }) {
  const earlier = rows;
  rows = new Map();
  for (const tag of tags) {
    const key = `${tag.digits} ${tag.tag}`;
    const row = earlier.get(key) ?? { element: fromTemplate("#tag-row"), trend: new Trend() };
    rows.set(key, row);
    showRow(row, tag, node);
  }
  const body = find("tbody", section);
  const elements = [...rows.values()].map((row) => row.element);
  if (body.children.length !== elements.length || elements.some((e, i) => e !== body.children[i])) {
    body.replaceChildren(...elements);
  }
}

/**
 * @param {Status} status
 * @param {TagSummary} summary
 */
function note({ node, store }, summary) {
  if (summary.listed_at_ms === null) {
    return "The store has not listed its tags yet, so only those in use on this node can be shown.";
  }
  if (summary.total > 0 && summary.matching === 0) {
    return "No tag matches the filter.";
  }
  const ageMs = node.clock_ms - node.skew_ms - summary.listed_at_ms;
  if (store.problem !== null || ageMs > LISTING_STALE_MS) {
    return `Tags that are not in use are shown as they were ${duration(ageMs / 1000)} ago.`;
  }
  return summary.complete ? "" : "Not every unused tag is shown. leafctl tag list has them all.";
}

/** @param {Status} status */
export function showTags(status) {
  const summary = status.tag_summary;
  const { total = 0, loaded = 0, matching = 0 } = summary ?? {};
  showRows(status);
  fill(section, {
    count: total > 0 ? `${whole(loaded)} of ${whole(total)} in use` : "",
    note: summary ? note(status, summary) : "IDs by tag are turned off by leaf.segment.enable.",
    shown: `${whole(offset + 1)}–${whole(offset + rows.size)} of ${whole(matching)}`,
  });
  showFirstSteps(status.node);
  find("#add").onclick = () => showHowToAdd(status.node);
  find("#no-tags").hidden = total > 0 || !summary?.complete;
  find("table", section).hidden = rows.size === 0;
  find("#pager").hidden = matching <= PAGE_SIZE;
  filter.hidden = order.hidden = find("#add").hidden = total === 0;
  previous.disabled = offset === 0;
  next.disabled = offset + PAGE_SIZE >= matching;
  if (offset > 0 && offset >= matching) {
    offset = 0;
    keepInAddress();
  }
}
