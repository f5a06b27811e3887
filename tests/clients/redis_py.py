"""Drives a node through redis-py. It has the new tags "orders" and (keyed) "order:", and
the token "secret"."""

import sys
import unittest

import redis

check = unittest.TestCase()
port = int(sys.argv[1])

with check.assertRaises(redis.AuthenticationError):
    redis.Redis("127.0.0.1", port).incr("orders")

client = redis.Redis("127.0.0.1", port, password="secret")
check.assertTrue(client.ping())
check.assertEqual(client.incr("orders"), 1)
check.assertEqual(client.incrby("orders", 9), 10)
check.assertEqual(client.get("orders"), b"10")
check.assertEqual(client.info()["loading"], 0)
check.assertEqual(client.config_get("databases"), {"databases": "1"})
check.assertEqual(client.command()["incr"]["arity"], 2)
with check.assertRaisesRegex(redis.ResponseError, "leafctl tag advance"):
    client.set("orders", 1)

# It writes a whole pipeline before it reads. This is the length that docs/redis.md promises.
LENGTH = 10000
for transaction in (True, False):
    first = client.incr("orders") + 1
    pipeline = client.pipeline(transaction=transaction)
    for _ in range(LENGTH):
        pipeline.incr("orders")
    check.assertEqual(pipeline.execute(), list(range(first, first + LENGTH)))

    for _ in range(LENGTH):
        pipeline.execute_command("LEAF.NEXT", "snowflake")
    ids = [int(text) for text in pipeline.execute()]
    check.assertEqual(ids, sorted(set(ids)))

check.assertIsNone(client.get("order:1"))
for number in (1, 2):
    check.assertEqual(
        client.pipeline().incr("order:1").expire("order:1", 60).execute(), [number, True]
    )
check.assertEqual(client.hincrby("order:", "1", 5), 7)
check.assertEqual(client.hget("order:", "1"), b"7")
check.assertEqual([client.set("order:2", 41, nx=True, ex=9) for _ in range(2)], [True, None])
check.assertEqual(client.incr("order:2"), 42)
pipeline = client.pipeline(transaction=False)
for key in range(LENGTH):
    pipeline.incr(f"order:k{key % 2000}")
check.assertEqual(pipeline.execute(), [1 + key // 2000 for key in range(LENGTH)])

named = redis.Redis("127.0.0.1", port, username="default", password="secret", client_name="me")
check.assertEqual(named.client_getname(), "me")
print("done")
