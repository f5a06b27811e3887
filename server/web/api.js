/** What the node answers, and how to ask it. IDs and counts of IDs come as strings. */
import { token } from "./session.js";

/**
 * @typedef {{mode: string | null, digits: number | null, max: string | null, pattern: string | null,
 *   zone: string | null, restart: string | null, keyed: boolean}} Rule
 */

/**
 * @typedef {object} Tag
 * @property {string} tag
 * @property {number | null} digits
 * @property {string | null} description
 * @property {Rule | null} rule
 * @property {string | null} example
 * @property {string | null} problem
 * @property {boolean} has_buffers
 * @property {boolean} known
 * @property {boolean} loaded
 * @property {string} issued
 * @property {number} buffered_per_second
 * @property {number} sequence_per_second
 * @property {string} current_size
 * @property {string} current_left
 * @property {string} spare_left
 * @property {number | null} runway_seconds
 * @property {string} high_water
 * @property {string} unreserved
 * @property {number} used
 * @property {boolean} used_by_plain_ids
 * @property {{error: string, requests: number, per_second: number, seconds_ago: number} | null} refused
 * @property {"stopped" | "failing" | "exhausted" | "runway" | "space" | null} concern
 */

/**
 * @typedef {object} TagSummary
 * @property {number} total
 * @property {number} loaded
 * @property {number} matching
 * @property {number} stopped
 * @property {number} failing
 * @property {number} exhausted
 * @property {number} low_on_runway
 * @property {number} low_on_space
 * @property {Tag[]} pressing
 * @property {Tag | null} shortest_runway
 * @property {number | null} listed_at_ms
 * @property {boolean} complete
 */

/**
 * @typedef {object} Status
 * @property {{name: string, host: string, version: string, started_at_ms: number,
 *   state: "starting" | "serving" | "draining", clock_ms: number, skew_ms: number,
 *   auth_file: string | null, leafctl: {command: string, user: string | null}}} node
 * @property {{address: string, problem: string | null, latency_us: number, reservations: number,
 *   failures: number, repairs: number, identity: string | null, held: boolean, in_doubt: boolean,
 *   risks: string[], listed_at_ms: number | null, lanes: string | null,
 *   other_stores: {lanes: string, identity: string | null, address: string | null}[]}} store
 * @property {{host: string, listeners: string, version: string, datacenter: number,
 *   worker: number | null, seen_at_ms: number, state: "running" | "silent" | "stopped"}[]} nodes
 * @property {{datacenter: number, worker: number | null, pinned: boolean,
 *   span_end_ms: number | null, layout_end_ms: number} | null} snowflake
 * @property {{ids: Record<string, string>, errors: Record<string, number>, connections: number,
 *   parked: number}} traffic
 * @property {TagSummary | null} tag_summary
 * @property {Tag[]} tags
 */

/**
 * @typedef {{time: string, unix_ms: number, datacenter: number, worker: number,
 *   sequence: number, warning: string | null, lane?: number, store?: string | null,
 *   as_counter?: {lane: number, store: string | null}}} Snowflake
 */

const PATIENCE_MS = 8000;

/** An answer that is no success. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message = `the answer had status ${status}`) {
    super(message);
    this.status = status;
  }
}

/**
 * The page's own address may hold a password, and fetch refuses a URL that does.
 * @param {string} path
 */
export const urlOf = (path) => new URL(path, location.origin + location.pathname);

/**
 * Throws an Error whose message is a sentence fragment fit to show.
 * @param {string} path
 */
async function askText(path) {
  // With this header a 401 does not bring up the browser's own prompt.
  const headers = new Headers({ "X-Requested-With": "leafd" });
  if (token !== "") {
    headers.set("Authorization", `Bearer ${token}`);
  }
  let response, text;
  try {
    response = await fetch(urlOf(path), { headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    throw new Error("no answer came");
  }
  if (!response.ok) {
    const isOurs = response.headers.get("Content-Type") === "application/json";
    throw new Refusal(response.status, isOurs ? JSON.parse(text).message : undefined);
  }
  return text;
}

/** @param {string} path */
const ask = async (path) => JSON.parse(await askText(path));

/** @param {string} path */
export async function openReport(path) {
  const report = new Blob([await askText(path)], { type: "text/plain;charset=UTF-8" });
  location.assign(URL.createObjectURL(report));
}

/**
 * @param {Record<string, string>} query
 * @returns {Promise<Status>}
 */
export const askStatus = (query) => ask(`api/status?${new URLSearchParams(query)}`);

/**
 * @param {string} digits
 * @returns {Promise<Snowflake>}
 */
export const askSnowflake = (digits) => ask(`api/status/decode/${digits}`);
