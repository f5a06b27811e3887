/** Takes apart the snowflake ID that is pasted. */
import { askSnowflake } from "./api.js";
import { reason, sentence } from "./format.js";
import { fill, find, findControl } from "./view.js";

/** @param {import("./api.js").Snowflake} answer */
function describeLane({ warning, lane, store, as_counter: asCounter }) {
  if (asCounter === undefined) {
    return "";
  }
  return warning === null
    ? `It is in lane ${lane}, of store ${store ?? "unknown"}.`
    : `As a counter's ID it is in lane ${asCounter.lane}, of store ${asCounter.store ?? "unknown"}.`;
}

export async function decode() {
  const pasted = findControl("#pasted").value;
  const digits = pasted.replace(/[\s,_"']/g, "");
  let answer;
  if (/^\d+$/.test(digits)) {
    answer = await askSnowflake(digits).catch(reason);
  } else {
    answer = digits === "" ? "" : "A snowflake ID has only digits.";
  }
  if (pasted !== findControl("#pasted").value) {
    return;
  }
  const decoder = find("#decoder");
  find("dl", decoder).hidden = typeof answer === "string";
  if (typeof answer === "string") {
    fill(decoder, { problem: [answer, "bad"], lane: "" });
    return;
  }
  find("dl", decoder).classList.toggle("stale", answer.warning !== null);
  fill(decoder, {
    problem: [answer.warning === null ? "" : sentence(answer.warning), "warn"],
    time: answer.time,
    local: new Date(answer.unix_ms).toLocaleString(),
    datacenter: String(answer.datacenter),
    worker: String(answer.worker),
    sequence: String(answer.sequence),
    lane: describeLane(answer),
  });
}
