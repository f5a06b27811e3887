"""Drives the Python client, as caller.py describes."""
import datetime
import ssl
import sys
import threading
from urllib.parse import unquote

import leafd

token, authority, timeout_ms, reserve_ms, *nodes = sys.argv[1:]
try:
    leaf = leafd.Client(nodes, token=token, timeout=int(timeout_ms) / 1000,
                        reserve_for=int(reserve_ms) / 1000,
                        tls=ssl.create_default_context(cafile=authority) if authority else None)
except ValueError as error:
    print(error)
    sys.exit()
print("ready", flush=True)
# Threads then change places within the client's few lines, and not only where it waits.
sys.setswitchinterval(1e-5)
printing = threading.Lock()


def take(verb, tag, count, key, date, once):
    if verb == "id":
        options = {"key": key or None, "idempotency_key": once,
                   "date": datetime.date.fromisoformat(date) if date else None}
        return [leaf.id(tag, **options)] if count == "1" else leaf.ids(tag, int(count), **options)
    if verb in ("drop", "close"):
        getattr(leaf, verb)()
    source = leaf.tag(tag).next if verb == "next" else leaf.snowflake
    return [source() for _ in range(int(count))]


def run(number, *words):
    try:
        answer = "ok " + " ".join(map(str, take(*map(unquote, words))))
    except leafd.Error as error:
        answer = f"error {error.code} {error.message}"
    with printing:
        print(number, answer, flush=True)


for line in sys.stdin:
    threading.Thread(target=run, args=line.rstrip("\n").split(" ")).start()
