"""What one test runs on: a store, its nodes, impostors and callers, all on loopback."""
import os
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

from caller import PATIENCE, Caller

BUILD = Path(os.environ["BUILD"]).resolve()
ENVIRONMENT = {name: text for name, text in os.environ.items() if not name.startswith("LEAF_")}


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT | variables, text=True, timeout=600,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}"
    return done.stdout


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the wait is in vain"
        time.sleep(0.01)


class Node:
    """Its port is its own from the start, and refuses connections while it is not running."""

    def __init__(self, stage, flags=()):
        holder = stage.stack.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        self.stage, self.flags, self.port = stage, flags, holder.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        self.process = self.stage.start(BUILD / "leafd", *self.stage.store, "--threads", "1",
                                        "--listen", f"127.0.0.1:{self.port}", "--timeout", "60s",
                                        *self.flags)
        wait_until(self.listens)
        return self

    def listens(self):
        assert self.process.poll() is None, "the node has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def has_unread_request(self):
        sockets = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
        return any(local.endswith(f":{self.port:04X}") and state == "01" and int(queues[-8:], 16)
                   for _, local, _, state, queues, *_ in sockets)

    def get(self, path, headers={}):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            answer = response.status, response.read().decode()
        connection.close()
        return answer

    def metric(self, name):
        lines = self.get("/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def issued(self):
        return self.metric("leaf_ids_issued_total")

    def connections(self):
        """Apart from the one that asks."""
        return self.metric('leaf_connections{protocol="http"}') - 1


class Proxy:
    def __init__(self, stage, node, round_trip_ms):
        self.process = stage.start(BUILD / "fault-proxy", str(node.port), str(round_trip_ms),
                                   stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self.process.stdout.readline())}"

    def freeze(self):
        self.process.send_signal(signal.SIGUSR1)


class Impostor(socketserver.ThreadingTCPServer):
    """Sends `answer(head)` to each request and hangs up, for what no real node does."""
    daemon_threads = True

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), None)
        self.answer, self.heads = answer, []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, request, address):
        head = b""
        with suppress(ConnectionError):
            while not head.endswith(b"\r\n\r\n") and (more := request.recv(65536)):
                head += more
            if head:
                self.heads.append(head.decode())
                request.sendall(self.answer(head.decode()).encode())

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Stage:
    """Its store has the tag "orders". Whatever it starts lasts until its stack closes."""

    def __init__(self, stack, language):
        self.stack, self.language, self.driver = stack, language, language.driver
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leafd-stage.")))
        self.log = stack.enter_context((self.folder / "log").open("a+", errors="replace"))
        self.store = ["--db-url", "embedded", "--data-dir", self.folder / "data"]
        self.issued, self.callers = defaultdict(set), []
        self.add_tag("orders")

    def add_tag(self, name, *flags, start=1, step=1000):
        run(BUILD / "leafctl", *self.store, "tag", "add", name, f"--start={start}",
            f"--step={step}", *flags)

    def start(self, *command, **options):
        process = self.stack.enter_context(
            subprocess.Popen(command, env=ENVIRONMENT, stderr=self.log, text=True, **options))
        self.stack.callback(process.kill)
        return process

    def node(self, *flags):
        return Node(self, flags).start()

    def dead_node(self):
        return Node(self)

    def node_of_another_store(self, start):
        folder = "--data-dir", self.folder / "another"
        self.add_tag("orders", *folder, start=start)
        return self.node(*folder)

    def node_without_a_store(self):
        return self.node("--db-url", f"mysql://leaf@127.0.0.1:{self.dead_node().port}/leaf",
                         "--data-dir", self.folder / "no-store", "--timeout", "50ms")

    def proxy(self, node, round_trip_ms=0):
        return Proxy(self, node, round_trip_ms)

    def impostor(self, answer):
        return self.stack.enter_context(Impostor(answer))

    def caller(self, *nodes, token="", authority="", timeout=600, reserve_for=10):
        """The timeout is so long that no slow machine makes a good node look frozen."""
        process = self.start(*self.driver, token, authority, str(int(timeout * 1000)),
                             str(int(reserve_for * 1000)),
                             *(getattr(node, "url", node) for node in nodes),
                             stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.callers.append(Caller(process, self.issued))
        return self.callers[-1]
