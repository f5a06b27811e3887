/** The four cards: traffic, store, snowflake and clock. */
import { compact, duration, lag, whole } from "./format.js";
import { SKEW_WARNING_MS } from "./verdict.js";
import { Trend, fill, find } from "./view.js";

/** @import { Status } from "./api.js" */

const trend = new Trend();

/** @param {Status} status */
function showTraffic({ node, traffic }) {
  const issued = Object.values(traffic.ids).reduce((sum, count) => sum + BigInt(count), 0n);
  const errors = Object.entries(traffic.errors).filter(([, count]) => count > 0);
  const rate = trend.add(issued, node.clock_ms);
  const card = find("#traffic");
  trend.draw(find(".plot", card));
  fill(card, {
    rate: rate === undefined ? "…" : compact(rate),
    issued: compact(Number(issued)),
    errors: compact(errors.reduce((sum, [, count]) => sum + count, 0)),
    connections:
      whole(traffic.connections) + (traffic.parked > 0 ? `, ${whole(traffic.parked)} waiting` : ""),
  });
  find('[data-field="errors"]', card).title = errors.map((entry) => entry.join(": ")).join("\n");
}

/** @param {Status} status */
function showStore({ store }) {
  const up = store.problem === null;
  const pause = store.in_doubt ? "In doubt" : store.held ? "Held" : "";
  fill(find("#risks"), { risks: [store.risks.join("\n"), "warn"] });
  find("#risks").hidden = store.risks.length === 0;
  fill(find("#store"), {
    state: !up ? ["Down", "bad"] : pause ? [pause, "bad"] : ["Up", "good"],
    latency: up ? `${lag(store.latency_us / 1000)} latency` : "",
    reservations: whole(store.reservations),
    failures: whole(store.failures),
    repairs: [whole(store.repairs), store.repairs > 0 ? "warn" : ""],
    lanes: store.lanes === "0-9" ? "all" : (store.lanes ?? "–"),
  });
  find('#store [data-field="lanes"]').title = store.other_stores
    .map(({ lanes, address }) => `${lanes}: ${address ?? "an unknown store"}`)
    .join("\n");
}

/** @param {Status} status */
function showSnowflake({ node, snowflake }) {
  const card = find("#snowflake");
  if (!snowflake) {
    fill(card, { worker: "Off", tenure: "", datacenter: "–", span: "–", layout: "–" });
    return;
  }
  const { worker, pinned, span_end_ms: spanEndMs } = snowflake;
  const layoutEnd = new Date(snowflake.layout_end_ms).getUTCFullYear();
  fill(card, {
    worker: worker === null ? ["No worker", "bad"] : `Worker ${worker}`,
    tenure: worker === null ? "" : pinned ? "pinned" : "leased",
    datacenter: String(snowflake.datacenter),
    span: pinned ? "no limit" : duration(((spanEndMs ?? 0) - node.clock_ms) / 1000),
    layout: Number.isNaN(layoutEnd) ? "never" : String(layoutEnd), // a Date ends in the year 275760
  });
}

/** @param {Status} status */
function showClock({ node }) {
  const skewMs = Math.abs(node.skew_ms);
  const time = new Date(node.clock_ms).toISOString();
  fill(find("#clock"), {
    skew: [lag(skewMs), skewMs >= SKEW_WARNING_MS ? "warn" : ""],
    direction: skewMs === 0 ? "skew" : node.skew_ms > 0 ? "ahead of the host" : "behind the host",
    time: `${time.slice(11, 19)} UTC`,
    date: time.slice(0, 10),
    uptime: duration((node.clock_ms - node.started_at_ms) / 1000),
  });
}

/** @param {Status} status */
export function showCards(status) {
  showTraffic(status);
  showStore(status);
  showSnowflake(status);
  showClock(status);
}
