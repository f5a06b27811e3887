"""An application that takes IDs as uWSGI's master loads it, and then in each worker."""
import os
import sys
import threading

import leafd

orders = leafd.Client(sys.argv[1], timeout=60).tag("orders")
threading.setprofile(lambda *event: os._exit(1))  # a thread here would hang only some workers
assert [orders.next() for _ in range(500)] == list(range(1, 501))
threading.setprofile(None)


def application(environment, start_response):
    start_response("200 OK", [])
    return [b"%d " % each for each in [os.getpid(), *(orders.next() for _ in range(50))]]
