"""Prints IDs of each kind from the nodes named, until it is killed or a call fails."""
import sys
import time
import uuid

sys.path.insert(0, "clients/python")
import leafd  # noqa: E402

# So short a reserve has it fetch ranges all the time.
leaf = leafd.Client(sys.argv[1:], timeout=20, reserve_for=0.05)
while True:
    lines = [f"plain {leaf.tag('orders').next()}" for _ in range(20)]
    lines.append(f"snowflake {leaf.snowflake()}")
    lines.append(f"keyed {leaf.id('tickets', key='a', idempotency_key=uuid.uuid4().hex)}")
    lines.append(f"opaque {leaf.id('coupons')}")
    print("\n".join(lines), flush=True)
    time.sleep(0.005)
