// Drives the Node client, as caller.py describes.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Client, LeafError } from "leafd-client";

const [token, authority, timeout, reserveFor, ...nodes] = process.argv.slice(2);
let leaf;
try {
  const tls = authority ? { ca: readFileSync(authority) } : undefined;
  leaf = new Client(nodes, { token, tls, timeout: +timeout, reserveFor: +reserveFor });
} catch (error) {
  console.log(error.message);
  process.exit();
}
console.log("ready");

async function run(verb, tag, count, [key, date, idempotencyKey]) {
  if (verb === "id") {
    const options = { key: key || undefined, date: date || undefined, idempotencyKey };
    return count === 1 ? [await leaf.id(tag, options)] : leaf.ids(tag, count, options);
  }
  if (verb === "drop" || verb === "close") leaf[verb]();
  const source = () => (verb === "snowflake" ? leaf.snowflake() : leaf.tag(tag).next());
  if (verb === "all-at-once") return Promise.all(Array.from({ length: count }, source));
  const ids = [];
  while (ids.length < count) ids.push(await source());
  assert(ids.every((id) => typeof id === "bigint"));
  return ids;
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const [number, verb, tag, count, ...options] = line.split(" ").map(decodeURIComponent);
  try {
    console.log(`${number} ok ${(await run(verb, tag, +count, options)).join(" ")}`);
  } catch (error) {
    if (!(error instanceof LeafError)) throw error;
    console.log(`${number} error ${error.code} ${error.message}`);
  }
});
