// index.d.ts describes what is exported.
import { randomBytes } from "node:crypto";
import { LeafError, Nodes, parseId } from "./nodes.js";
import { Tag } from "./tag.js";

/** @import { Client as Described, IdOptions, Options } from "./index.js" */

export { LeafError };

/** @implements {Described} */
export class Client {
  #nodes;
  #reserveFor;
  /** @type {Map<string, Tag>} */
  #tags = new Map();

  /**
   * @param {readonly string[] | string} nodes
   * @param {Options} [options]
   */
  constructor(nodes, { token, tls, timeout = 5000, reserveFor = 10_000 } = {}) {
    // A timer cannot be set for longer.
    if (![timeout, reserveFor].every((ms) => typeof ms === "number" && ms > 0 && ms < 2 ** 31)) {
      throw new RangeError("timeout and reserveFor must be above 0, and below 2^31 ms");
    }
    this.#nodes = new Nodes([nodes].flat(), (token ?? "").trim(), tls, timeout);
    this.#reserveFor = reserveFor;
  }

  /** @param {string} name */
  tag(name) {
    let tag = this.#tags.get(name);
    if (!tag) {
      const path = `/api/segment/range/${encodeURIComponent(name)}`;
      this.#tags.set(name, (tag = new Tag(this.#nodes, path, this.#reserveFor)));
    }
    return tag;
  }

  snowflake() {
    return this.#nodes.get("/api/snowflake/get?format=json", ({ ids }) =>
      parseId(Array.isArray(ids) && ids.length === 1 && ids[0]),
    );
  }

  /**
   * @param {string} tag
   * @param {IdOptions} [options]
   */
  async id(tag, options) {
    return (await this.ids(tag, 1, options))[0];
  }

  /**
   * @param {string} tag
   * @param {number} count
   * @param {IdOptions} [options]
   */
  async ids(tag, count, { key, date, idempotencyKey } = {}) {
    const query = new URLSearchParams({ format: "json", count: String(count) });
    if (key != null) query.set("key", key);
    if (date != null) query.set("date", date);
    // The copies of a snapshot share the random generator's state, but not the time.
    idempotencyKey ||= `${randomBytes(16).toString("hex")}-${process.hrtime.bigint()}`;
    /** @param {import("./nodes.js").Answer} answer */
    const read = ({ ids }) => {
      const whole = Array.isArray(ids) && ids.length === +count;
      if (whole && ids.every((id) => typeof id === "string")) return ids;
      throw new Error("not the IDs that were asked for");
    };
    return this.#nodes.get(`/api/id/${encodeURIComponent(tag)}?${query}`, read, { idempotencyKey });
  }

  drop() {
    this.#nodes.disconnect();
    for (const tag of this.#tags.values()) tag.drop();
  }

  close() {
    this.#nodes.close();
    this.drop();
  }
}
