// index.d.ts describes what is exported.
import { LeafError, Nodes, parseId } from "./nodes.js";
import { Tag } from "./tag.js";

/** @import { Client as Described, Options } from "./index.js" */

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

  drop() {
    this.#nodes.disconnect();
    for (const tag of this.#tags.values()) tag.drop();
  }

  close() {
    this.#nodes.close();
    this.drop();
  }
}
