// Drives a node through the client that is named. It has a new tag "orders", and one called "large"
// that starts above 2^53. A third argument is the token.
import assert from "node:assert/strict";
import Redis from "ioredis";
import { createClient } from "redis";

const [name, port, token] = process.argv.slice(2);
const url = `redis://${token ? `:${token}@` : ""}127.0.0.1:${port}`;

async function nodeRedis(options) {
  const client = await createClient({ url, ...options }).on("error", assert.ifError).connect();
  return {
    client,
    send: (...words) => client.sendCommand(words),
    twiceInMulti: (tag) => client.multi().incr(tag).incr(tag).exec(),
  };
}

function ioredis() {
  const client = new Redis(url).on("error", assert.ifError);
  return {
    client,
    send: (...words) => client.call(...words),
    twiceInMulti: async (tag) =>
      (await client.multi().incr(tag).incr(tag).exec()).map(([error, id]) => error ?? id),
  };
}

const { client, send, twiceInMulti } = await {
  ioredis,
  "node-redis": () => nodeRedis({}),
  "node-redis-resp2": () => nodeRedis({ RESP: 2 }),
}[name]();

assert.equal(await client.incr("orders"), 1);
assert.deepEqual(await twiceInMulti("orders"), [2, 3]);
const wanted = Array.from({ length: 5000 }, (_, i) => 4 + i);
assert.deepEqual(await Promise.all(wanted.map(() => client.incr("orders"))), wanted);
assert.equal(await client.get("orders"), "5003");
assert.equal(await send("LEAF.NEXT", "segment", "large"), "9007199254740993");
assert.equal((await send("LEAF.NEXT", "segment", "large", "COUNT", "100000")).length, 100000);
await assert.rejects(client.incr("none"), /UNKNOWN_TAG/);
await client.quit();
console.log("done");
