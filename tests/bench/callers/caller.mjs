// Times the Node client, as clients.py describes.
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../../../clients/node/index.js";

class Counter {
  #count = 0n;

  async next() {
    return ++this.#count;
  }
}

async function rate(source, ms) {
  const start = performance.now();
  let calls = 0;
  for (let last = 0n; performance.now() - start < ms; calls += 10_000) {
    for (let i = 0; i < 10_000; i++) {
      const id = await source.next();
      if (id <= last) throw new Error("the IDs do not rise");
      last = id;
    }
  }
  return (1000 * calls) / (performance.now() - start);
}

async function longestMs(tag, ms) {
  let longest = 0;
  for (const start = performance.now(); performance.now() - start < ms; await sleep(1)) {
    for (let i = 0; i < 100; i++) {
      const before = performance.now();
      await tag.next();
      longest = Math.max(longest, performance.now() - before);
    }
  }
  return longest;
}

const [kind, , warmUp, length, name, ...urls] = process.argv.slice(2);
const source = kind === "bare" ? new Counter() : new Client(urls).tag(name);
const measure = kind === "steady" ? longestMs : rate;
await measure(source, +warmUp);
if (kind === "steady") console.log("warm");
console.log(await measure(source, +length));
