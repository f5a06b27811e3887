"""The servers that one section measures: leafd on its stores, and the baselines."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from processes import (DATABASE_CORES, ENVIRONMENT, SERVER_CORE, Command, Failure, Server,
                       output_of, reserve_port, serving)

THROWAWAY_DB = Path(__file__).parents[2] / "scripts/throwaway-db"
# Unlike /tmp, this is always on a disk.
DISK = "/var/tmp"
TAG = "order"
FIRST_ID, STEP = 1_000_000_000, 1000

StoreKind = Literal["MariaDB", "embedded"]
STORE_KINDS: list[StoreKind] = ["MariaDB", "embedded"]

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
        return 200 "{body}";
    }}
}}
"""


def first_id(number: int) -> int:
    """Where each of a store's further tags starts, so that an answer shows whose it is."""
    return FIRST_ID + number * 10 * STEP


class Database:
    """A MariaDB that flushes its log at every commit. It is started when first needed."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=DISK))) / "db"

    @cached_property
    def server(self) -> Server:
        port = reserve_port(self.stack)
        command = [THROWAWAY_DB, "serve", "--dir", self.folder, "--port", port, "--",
                   "--innodb-flush-log-at-trx-commit=1", "--innodb-buffer-pool-size=512M",
                   "--innodb-log-file-size=128M"]
        return self.stack.enter_context(
            serving(command, DATABASE_CORES, port, self.folder.with_name("log")))

    def password(self) -> str:
        return (self.folder / "password").read_text().strip()

    def sql(self, statements: str) -> str:
        assert self.server
        return output_of([THROWAWAY_DB, "sql", self.folder, "--skip-column-names"], feed=statements)

    @contextmanager
    def switched(self, variable: str, value: int) -> Iterator[None]:
        usual = self.sql(f"SELECT @@GLOBAL.{variable}")
        self.sql(f"SET GLOBAL {variable} = {value}")
        try:
            yield
        finally:
            self.sql(f"SET GLOBAL {variable} = {usual}")

    def unflushed(self) -> AbstractContextManager[None]:
        """For preparations that would otherwise take minutes."""
        return self.switched("innodb_flush_log_at_trx_commit", 0)

    @contextmanager
    def locking(self, schema: str, tags: list[str]) -> Iterator[None]:
        """Holds the tags' rows. One statement for all might scan the table, and lock every row."""
        locks = "".join(f"SELECT step INTO @step FROM {schema}.leaf_alloc WHERE biz_tag = '{tag}' "
                        "FOR UPDATE;" for tag in tags)
        with subprocess.Popen([THROWAWAY_DB, "sql", self.folder, "--unbuffered"], env=ENVIRONMENT,
                              text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
            assert client.stdin and client.stdout
            print(f"BEGIN; {locks} SELECT 'held';", file=client.stdin, flush=True)
            if client.stdout.readline() != "held\n":
                raise Failure("the rows could not be locked")
            yield

    def rows_read(self, schema: str) -> int:
        """MariaDB counts them while `userstat` is on."""
        return int(self.sql("SELECT IFNULL(SUM(rows_read), 0) FROM "
                            f"information_schema.table_statistics WHERE table_schema = '{schema}'"))

    def commits(self) -> int:
        return int(self.sql("SHOW GLOBAL STATUS LIKE 'Com_commit'").split()[1])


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
    database: Database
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

    def store(self, kind: StoreKind, *flags: object, more_tags: Sequence[str] = (),
              round_trip_ms: int = 0) -> Store:
        """It has TAG. The last two arguments are for MariaDB alone."""
        folder = self.folder()
        url = "embedded"
        if kind == "MariaDB":
            self.database.sql(f"CREATE DATABASE {folder.name} CHARACTER SET utf8mb4")
            port = self.database.server.port
            if round_trip_ms > 0:
                target, port = port, reserve_port(self.stack)
                self.start([self.build / "fault-proxy", target, round_trip_ms, port], port,
                           DATABASE_CORES)
            url = f"mysql://leaf:{self.database.password()}@127.0.0.1:{port}/{folder.name}"
        store = Store(["--data-dir", folder, "--db-url", url, *flags], folder.name)
        output_of([self.program("leafctl"), *store.flags, "tag", "add", TAG,
                   "--start", FIRST_ID, "--step", STEP])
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

    def nginx(self, tls: bool = False) -> Server:
        port, folder = reserve_port(self.stack), self.folder()
        secure = (f"ssl; ssl_protocols TLSv1.3; ssl_certificate {self.certificate}; "
                  f"ssl_certificate_key {self.certificate}" if tls else "")
        (folder / "nginx.conf").write_text(
            NGINX_SETTINGS.format(port=port, tls=secure, body=FIRST_ID))
        command = ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        return replace(self.start(command, port), scheme="https" if tls else "http")

    def constant_server(self) -> Server:
        port = reserve_port(self.stack)
        return self.start([self.build / "bench/constant-server", port], port)

    def redis(self, durable: bool) -> Server:
        port = reserve_port(self.stack)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", self.folder(),
                   "--save", "", "--appendonly", "yes" if durable else "no",
                   "--appendfsync", "always", "--auto-aof-rewrite-percentage", 0]
        return replace(self.start(command, port), redis_port=port)
