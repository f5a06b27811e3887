import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { urlToHttpOptions } from "node:url";

const REST_MS = 10_000;
const PAUSE_MS = 50;
const VISIBLE = /^[!-~]*$/;
// While others remain to be tried, a node gets at most one such share of the timeout.
const SHARES = 5;
// A firewall may silently forget a connection that has been idle for longer.
const IDLE_MS = 30_000;
const ANSWER_BYTES_MAX = 64 << 20;

/**
 * @typedef {Record<string, unknown>} Answer
 * @typedef {{ status: number, body: string, closing: boolean }} Reply
 * @typedef {import("node:tls").SecureContextOptions | undefined} Tls
 */

export class LeafError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "LeafError";
    this.code = code;
  }
}

class Silence extends Error {}

/** @param {unknown} text */
export function parseId(text) {
  if (typeof text !== "string" || !/^[1-9]\d{0,18}$/.test(text) || BigInt(text) >= 2n ** 63n) {
    throw new Error("the answer is not leafd's");
  }
  return BigInt(text);
}

/**
 * Throws a LeafError if the request is at fault, and another error if the node is.
 * @param {Reply} reply
 */
function answerOf({ status, body }) {
  /** @type {Answer} */
  let answer;
  try {
    answer = { ...JSON.parse(body) };
  } catch {
    answer = {};
  }
  if (status === 200) return answer;
  const [code, message] = [String(answer.error ?? ""), String(answer.message ?? "")];
  // Spring's and other servers' errors have these fields too, but no such code.
  if (status >= 400 && status < 500 && /^[a-z_]+$/.test(code)) throw new LeafError(code, message);
  throw new Error(`status ${status} ${message}`);
}

/** Chooses the node to ask, and passes over those that fail. */
export class Nodes {
  #all;
  #headers;
  #closed = false;

  /**
   * @param {string[]} urls
   * @param {string} token
   * @param {Tls} tls
   * @param {number} timeout
   */
  constructor(urls, token, tls, timeout) {
    if (urls.length === 0) throw new TypeError("name at least one node");
    if (!VISIBLE.test(token)) throw new TypeError("the token must be visible ASCII characters");
    this.#all = urls.map((url) => new Node(url, tls));
    this.#headers = token ? { Authorization: `Bearer ${token}` } : {};
    this.timeout = timeout;
  }

  /**
   * Gives the first answer that `read` accepts. A call in the background does not keep the process
   * alive, and nobody waits for an unhurried one. One with an idempotency key goes on until the
   * timeout, since giving up could leave a gap.
   * @template T
   * @param {string} path
   * @param {(answer: Answer) => T} read
   * @returns {Promise<T>}
   */
  async get(path, read, { background = false, unhurried = false, idempotencyKey = "" } = {}) {
    if (!VISIBLE.test(idempotencyKey)) {
      throw new LeafError("bad_request", "the idempotency key must be visible ASCII characters");
    }
    const once = idempotencyKey ? { "Idempotency-Key": idempotencyKey } : {};
    const deadline = performance.now() + this.timeout;
    const share = this.timeout / Math.max(SHARES, this.#all.length);
    const queue = this.#inOrder(unhurried);
    const problems = new Map();
    for (let node, now; (now = performance.now()) < deadline && (node = queue.shift()); ) {
      this.requireOpen();
      const until = queue.length > 0 ? Math.min(deadline, now + share) : deadline;
      try {
        const reply = await node.get(path, { ...this.#headers, ...once }, until, background);
        const value = read(answerOf(reply));
        // A draining node ends each connection.
        node.failedAt = reply.closing ? performance.now() : 0;
        return value;
      } catch (problem) {
        if (problem instanceof LeafError) throw problem;
        this.requireOpen();
        node.failedAt = performance.now();
        // A silent one may only be slow.
        if (idempotencyKey || problem instanceof Silence) queue.push(node);
        if (idempotencyKey && problems.has(node)) await sleep(PAUSE_MS);
        problems.set(node, `${node.url}: ${problem}`);
      }
    }
    throw new LeafError("unavailable", `no node could serve: ${[...problems.values()].join("; ")}`);
  }

  requireOpen() {
    if (this.#closed) throw new LeafError("closed", "the client is closed");
  }

  disconnect() {
    for (const node of this.#all) node.disconnect();
  }

  close() {
    this.#closed = true;
    for (const node of this.#all) node.close();
  }

  /**
   * Failed nodes come last. Only an unhurried call risks one that has rested, in its place.
   * @param {boolean} unhurried
   */
  #inOrder(unhurried) {
    const forgiven = unhurried ? performance.now() - REST_MS : 0;
    const rank = (/** @type {Node} */ node) => Math.max(node.failedAt, forgiven);
    return [...this.#all].sort((a, b) => rank(a) - rank(b));
  }
}

/** One node's address, and the connections to it. */
class Node {
  /** When it last failed, or 0 if it has answered since. */
  failedAt = 0;
  #address;
  #prefix;
  #protocol;
  #newAgent;
  #agent;
  #closed = false;

  /**
   * @param {string} url
   * @param {Tls} tls
   */
  constructor(url, tls) {
    this.url = String(url).trim().replace(/\/+$/, "");
    if (!/^https?:\/\/[^@?#\s]+$/.test(this.url)) {
      throw new TypeError("a node's URL must be like http://host:8080");
    }
    const { protocol, hostname, port, path } = urlToHttpOptions(new URL(this.url));
    this.#address = { hostname, port };
    this.#prefix = path === "/" ? "" : path;
    this.#protocol = protocol === "https:" ? https : http;
    this.#newAgent = () => new this.#protocol.Agent({ ...tls, keepAlive: true, timeout: IDLE_MS });
    this.#agent = this.#newAgent();
  }

  /**
   * @param {string} path
   * @param {http.OutgoingHttpHeaders} headers
   * @param {number} deadline
   * @param {boolean} background
   * @returns {Promise<Reply>}
   */
  async get(path, headers, deadline, background) {
    // Not given as a URL, which would resolve a tag named "..".
    const target = { ...this.#address, path: this.#prefix + path };
    const request = this.#protocol.get({ ...target, headers, agent: this.#agent });
    request.on("socket", (socket) => socket.unref());
    let timer;
    try {
      return await new Promise((resolve, reject) => {
        timer = setTimeout(reject, deadline - performance.now(), new Silence("no answer in time"));
        if (background) timer.unref();
        request.on("error", reject);
        request.on("response", (response) => readReply(response).then(resolve, reject));
      });
    } catch (problem) {
      request.destroy();
      // The node may only have closed a connection that was idle.
      if (!request.reusedSocket || problem instanceof Silence || this.#closed) throw problem;
    } finally {
      clearTimeout(timer);
    }
    return this.get(path, headers, deadline, background);
  }

  /** Sees that no connection made so far serves a later request. */
  disconnect() {
    this.#agent.maxFreeSockets = 0;
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
    this.#agent = this.#newAgent();
  }

  close() {
    this.#closed = true;
    this.#agent.destroy();
  }
}

/**
 * @param {http.IncomingMessage} response
 * @returns {Promise<Reply>}
 */
async function readReply(response) {
  let body = "";
  for await (const text of response.setEncoding("utf8")) {
    if ((body += text).length > ANSWER_BYTES_MAX) throw new Error("the answer is too long");
  }
  const closing = response.headers.connection?.toLowerCase() === "close";
  return { status: response.statusCode ?? 0, body, closing };
}
