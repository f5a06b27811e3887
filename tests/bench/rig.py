"""The servers that one section measures: leafd on its stores, and the baselines."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from databases import DISK, MariaDB, PostgreSQL
from processes import DATABASE_CORES, SERVER_CORE, Command, Server, output_of, reserve_port, serving

TAG = "order"
FIRST_ID, STEP = 1_000_000_000, 1000

StoreKind = Literal["MariaDB", "PostgreSQL", "embedded"]
RELEASED_STORES: list[StoreKind] = ["MariaDB", "embedded"]

NGINX_SETTINGS = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 12000; multi_accept on; }}
http {{
    access_log off;
    server_tokens off;
    keepalive_requests 2000000000;
    default_type text/plain;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} backlog=65535 {tls};
        {answer};
    }}
}}
"""


def first_id(number: int) -> int:
    """Where each of a store's further tags starts, so that an answer shows whose it is."""
    return FIRST_ID + number * 10 * STEP


@dataclass
class Store:
    """An ID space of its own, as the flags that lead to it."""

    flags: list[object]
    schema: str


@dataclass
class Rig:
    """Whatever it starts or creates lasts until its stack closes."""

    stack: ExitStack
    build: Path
    release: Path
    database: MariaDB
    is_released: bool = False

    def released(self) -> "Rig":
        """The same rig, with the release's leafd, leafctl and library."""
        return replace(self, is_released=True)

    def program(self, name: str) -> Path:
        if name == "library":
            return self.build / "bench" / ("released-library" if self.is_released else name)
        return (self.release if self.is_released else self.build) / name

    @contextmanager
    def briefly(self) -> Iterator["Rig"]:
        with ExitStack() as stack:
            yield replace(self, stack=stack)

    def folder(self) -> Path:
        return Path(self.stack.enter_context(
            tempfile.TemporaryDirectory(prefix="leafd_bench_", dir=DISK)))

    def start(self, command: Command, port: int, cores: list[int] = SERVER_CORE) -> Server:
        return self.stack.enter_context(serving(command, cores, port, self.folder() / "log"))

    @cached_property
    def postgres(self) -> PostgreSQL:
        return PostgreSQL(self.stack)

    def new_url(self, kind: StoreKind, schema: str, round_trip_ms: int = 0) -> str:
        """Of an empty database."""
        if kind == "embedded":
            return kind
        database = self.database if kind == "MariaDB" else self.postgres
        database.sql(f"CREATE DATABASE {schema}" + " CHARACTER SET utf8mb4" * (kind == "MariaDB"))
        port = database.server.port
        if round_trip_ms > 0:
            target, port = port, reserve_port(self.stack)
            self.start([self.build / "fault-proxy", target, round_trip_ms, port], port,
                       DATABASE_CORES)
        return database.url(schema, port)

    def leafctl(self, store: Store, *arguments: object) -> None:
        output_of([self.program("leafctl"), *store.flags, *arguments])

    def add_tag(self, store: Store, tag: str, *options: object, start: int = FIRST_ID) -> None:
        self.leafctl(store, "tag", "add", tag, "--start", start, "--step", STEP, *options)

    def store(self, kind: StoreKind, *flags: object, more_tags: Sequence[str] = (),
              round_trip_ms: int = 0) -> Store:
        """It has TAG. `more_tags` is for MariaDB alone."""
        folder = self.folder()
        url = self.new_url(kind, folder.name, round_trip_ms)
        store = Store(["--data-dir", folder, "--db-url", url, *flags], folder.name)
        self.add_tag(store, TAG)
        if more_tags:
            rows = ",".join(f"('{tag}', {first_id(number)}, {STEP})"
                            for number, tag in enumerate(more_tags))
            self.database.sql(
                f"INSERT INTO {folder.name}.leaf_alloc (biz_tag, max_id, step) VALUES {rows}")
        return store

    def leafd(self, store: Store, *flags: object, redis: bool = False, tls: bool = False) -> Server:
        port, redis_port = reserve_port(self.stack), reserve_port(self.stack)
        command = [self.program("leafd"), "--threads", 1, "--listen", f"127.0.0.1:{port}",
                   *store.flags, *flags]
        if redis:
            command += ["--redis-listen", f"127.0.0.1:{redis_port}"]
        if tls:
            command += ["--tls-cert", self.certificate, "--tls-key", self.certificate]
        return replace(self.start(command, port), redis_port=redis_port,
                       scheme="https" if tls else "http")

    @cached_property
    def certificate(self) -> Path:
        """A file that holds its key too."""
        path = self.folder() / "server.pem"
        output_of(["openssl", "req", "-x509", "-newkey", "ec", "-nodes", "-subj", "/CN=localhost",
                   "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", path, "-out", path])
        return path

    def nginx(self, tls: bool = False, file_bytes: int = 0, sendfile: bool = False) -> Server:
        """It answers any path with one ID, or with a file of that size."""
        port, folder = reserve_port(self.stack), self.folder()
        (folder / "file").write_bytes(b"1" * file_bytes)
        secure = (f"ssl; ssl_protocols TLSv1.3; ssl_certificate {self.certificate}; "
                  f"ssl_certificate_key {self.certificate}" if tls else "")
        answer = (f"root .; sendfile {'on' if sendfile else 'off'}; open_file_cache max=8; "
                  "rewrite ^ /file break" if file_bytes else f'return 200 "{FIRST_ID}"')
        (folder / "nginx.conf").write_text(
            NGINX_SETTINGS.format(port=port, tls=secure, answer=answer))
        command = ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        return replace(self.start(command, port), scheme="https" if tls else "http")

    def redis(self, durable: bool) -> Server:
        port = reserve_port(self.stack)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", self.folder(),
                   "--save", "", "--appendonly", "yes" if durable else "no",
                   "--appendfsync", "always", "--auto-aof-rewrite-percentage", 0]
        return replace(self.start(command, port), redis_port=port)
