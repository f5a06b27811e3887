/** Putting figures into the page. Text only ever goes in as text. */

/** @typedef {"good" | "warn" | "bad" | ""} Level */

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/** @param {string} selector */
export const findControl = (selector) => /** @type {HTMLInputElement} */ (find(selector));

/** @param {string} selector of a template with one element */
export function fromTemplate(selector) {
  const { content } = /** @type {HTMLTemplateElement} */ (find(selector));
  return /** @type {HTMLElement} */ (find("*", content).cloneNode(true));
}

/**
 * Leaves equal text alone, so that a selection outlives a refresh.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/**
 * Sets the text, and perhaps the colour, of the elements with these `data-field` names.
 * @param {HTMLElement} within
 * @param {Record<string, string | [string, Level]>} fields
 */
export function fill(within, fields) {
  for (const [name, value] of Object.entries(fields)) {
    const element = find(`[data-field="${name}"]`, within);
    const [text, level] = typeof value === "string" ? [value, ""] : value;
    setText(element, text);
    element.dataset.level = level;
  }
}

const PLOT_POINTS = 30;
/** An average over longer than this is no recent rate. */
const GAP_MAX_MS = 30000;

/** The recent rates of a running total. */
export class Trend {
  /** @type {number[]} */
  rates = [];
  /** @type {{total: bigint, atMs: number} | undefined} */
  last;

  /**
   * Returns the latest rate, once there is one.
   * @param {bigint} total
   * @param {number} atMs
   * @returns {number | undefined}
   */
  add(total, atMs) {
    const gapMs = atMs - (this.last?.atMs ?? 0);
    if (this.last === undefined || total < this.last.total || gapMs < 0 || gapMs > GAP_MAX_MS) {
      this.rates = [];
      this.last = { total, atMs };
    } else if (gapMs >= 1000) {
      const rate = (Number(total - this.last.total) * 1000) / gapMs;
      this.rates = [...this.rates, rate].slice(-PLOT_POINTS);
      this.last = { total, atMs };
    }
    return this.rates.at(-1);
  }

  /** @param {HTMLElement} plot an SVG of 100 by 30 with two paths: the area and the line */
  draw(plot) {
    const rates = this.rates.length === 1 ? [...this.rates, ...this.rates] : this.rates;
    const top = Math.max(1, ...rates);
    const points = rates.map((rate, i) => `${(i * 100) / (rates.length - 1)},${29 - (rate / top) * 26}`);
    const line = points.length > 0 ? `M${points.join(" ")}` : "";
    plot.children[0].setAttribute("d", line && `${line}V30H0Z`);
    plot.children[1].setAttribute("d", line);
  }
}
