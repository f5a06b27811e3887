/** Figures as people read them. */

const compactFormat = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

/** @param {number | bigint} number */
export const whole = (number) => number.toLocaleString("en");

/** @param {number} number */
export const compact = (number) => (number < 0.005 ? "0" : compactFormat.format(number));

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** @param {unknown} error */
export const reason = (error) => sentence(/** @type {Error} */ (error).message);

/**
 * The two marks keep a right-to-left name from reordering the sentence.
 * @param {{tag: string, digits: number | null}} counter
 */
export const named = ({ tag, digits }) =>
  `“\u2068${tag}\u2069”${digits === null ? "" : ` (opaque, ${digits} digits)`}`;

/**
 * Rounds down, so that nothing seems to last longer than it will.
 * @param {number} seconds
 */
export function duration(seconds) {
  const minutes = seconds / 60;
  const hours = minutes / 60;
  if (hours >= 48) {
    return counted(Math.floor(hours / 24), "day");
  }
  if (hours >= 2) {
    return `${Math.floor(hours)} h`;
  }
  return minutes >= 2 ? `${Math.floor(minutes)} min` : `${Math.max(0, Math.floor(seconds))} s`;
}

/** @param {number} milliseconds */
export function lag(milliseconds) {
  const rounded = Number(milliseconds.toPrecision(2));
  return rounded < 1000 ? `${rounded} ms` : duration(rounded / 1000);
}

/** @param {number} share from 0 to 1 */
export function percent(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${Math.floor(share * 1000) / 10}%`;
}
