/** Takes apart the snowflake ID that is pasted. */
import { askSnowflake } from "./api.js";
import { reason, sentence } from "./format.js";
import { fill, find, findControl } from "./view.js";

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
    fill(decoder, { problem: [answer, "bad"] });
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
  });
}
