import { setImmediate as nextTurn } from "node:timers/promises";
import { LeafError, parseId } from "./nodes.js";

const RANGE_MIN = 16;
const RANGE_MAX = 1_000_000;
const STOCK_MAX = 1_000_000_000;
const SLICE_MAX = 16_384;
const SLICE_MS = 100;
const RETRY_MS = 1000;
// The stock is this many times the use over as small a part of reserveFor.
const FORESIGHT = 4;

/** @typedef {{ first: bigint, size: number }} Span Adjacent IDs. */

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(Math.floor(value), most));

/** A tag's segment IDs, counted out in memory. */
export class Tag {
  #newStock;
  #stock;
  #next = 0n;
  #left = 0;

  /**
   * @param {import("./nodes.js").Nodes} nodes
   * @param {string} path
   * @param {number} reserveFor
   */
  constructor(nodes, path, reserveFor) {
    this.#newStock = () => new Stock(nodes, path, reserveFor);
    this.#stock = this.#newStock();
  }

  next() {
    return this.#left > 0 ? Promise.resolve(this.#take()) : this.#nextSlowly();
  }

  drop() {
    this.#stock.drop();
    this.#stock = this.#newStock();
    this.#left = 0;
  }

  #take() {
    this.#left--;
    return this.#next++;
  }

  async #nextSlowly() {
    const calledAt = performance.now();
    // A loop that awaits nothing but IDs would never let the next range's answer be read.
    if (this.#stock.refilling) await nextTurn();
    while (this.#left === 0) {
      if (this.#stock.held > 0) ({ first: this.#next, size: this.#left } = this.#stock.cut());
      else await this.#stock.change(calledAt);
    }
    return this.#take();
  }
}

/**
 * The ranges held for one tag, and their refilling. A drop replaces it, so a range that was asked
 * for before then lands where nobody looks.
 */
class Stock {
  held = 0;
  refilling = false;
  #nodes;
  #path;
  #reserveFor;
  /** @type {Span[]} */
  #ranges = [];
  /** @type {Set<() => void>} */
  #waiters = new Set();
  #sliceSize = 0;
  #recentUse = 0;
  #cutAt = 0;
  #dropped = false;
  /** @type {{ error: unknown, askedAt: number, at: number } | undefined} */
  #failure;

  /**
   * @param {import("./nodes.js").Nodes} nodes
   * @param {string} path
   * @param {number} reserveFor
   */
  constructor(nodes, path, reserveFor) {
    this.#nodes = nodes;
    this.#path = path;
    this.#reserveFor = reserveFor;
  }

  /** Takes a slice: twice as large as the last if that went quickly, or else half. */
  cut() {
    const now = performance.now();
    const [range] = this.#ranges;
    const factor = now - this.#cutAt < SLICE_MS ? 2 : 0.5;
    const size = clamp(this.#sliceSize * factor, 1, Math.min(SLICE_MAX, range.size));
    if (size === range.size) this.#ranges.shift();
    else this.#ranges[0] = { first: range.first + BigInt(size), size: range.size - size };
    this.held -= size;
    this.#recentUse *= Math.exp((FORESIGHT * (this.#cutAt - now)) / this.#reserveFor);
    this.#recentUse += size;
    this.#sliceSize = size;
    this.#cutAt = now;
    if (!this.#failure || now - this.#failure.at > RETRY_MS) void this.#refill();
    return { first: range.first, size };
  }

  /**
   * Waits until the stock may have changed, or throws if there is no hope.
   * @param {number} calledAt
   * @returns {Promise<void>}
   */
  change(calledAt) {
    this.#nodes.requireOpen();
    // A fetch that began before this call may have missed a node that is back by now.
    if (this.#failure && this.#failure.askedAt >= calledAt) throw this.#failure.error;
    const left = calledAt + this.#nodes.timeout - performance.now();
    if (left <= 0) throw new LeafError("unavailable", "no node answered in time");
    void this.#refill();
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#waiters.delete(wake);
        resolve();
      };
      // This timer, and not the fetch, keeps the process alive for a caller who waits.
      const timer = setTimeout(wake, left);
      this.#waiters.add(wake);
    });
  }

  drop() {
    this.#dropped = true;
    this.#announceChange();
  }

  #announceChange() {
    for (const wake of this.#waiters) wake();
  }

  #wanted() {
    return clamp(this.#recentUse * FORESIGHT, 1, STOCK_MAX);
  }

  /** Fetches one range at a time, so that they are held in the order of their issue. */
  async #refill() {
    if (this.refilling) return;
    this.refilling = true;
    let askedAt = 0;
    try {
      while (this.held < this.#wanted() && !this.#dropped) {
        askedAt = performance.now();
        const range = await this.#fetch(clamp(this.#wanted(), RANGE_MIN, RANGE_MAX));
        this.#ranges.push(range);
        this.held += range.size;
        this.#failure = undefined;
        this.#announceChange();
      }
    } catch (error) {
      this.#failure = { error, askedAt, at: performance.now() };
      this.#announceChange();
    }
    this.refilling = false;
  }

  /** @param {number} count */
  #fetch(count) {
    /** @param {import("./nodes.js").Answer} answer */
    const read = (answer) => {
      const first = parseId(answer.first);
      const size = Number(parseId(answer.last) - first) + 1;
      if (size < 1 || size > count) throw new Error("not the range that was asked for");
      return { first, size };
    };
    const manner = { background: true, unhurried: this.held > 0 };
    return this.#nodes.get(`${this.#path}?count=${count}`, read, manner);
  }
}
