"""The database servers. Each flushes its log at every commit, and is started when first needed."""

import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from processes import (DATABASE_CORES, ENVIRONMENT, Failure, Server, output_of, reserve_port,
                       serving)

THROWAWAY_DB = Path(__file__).parents[2] / "scripts/throwaway-db"
# Unlike /tmp, this is always on a disk.
DISK = "/var/tmp"


class Database:
    scheme: str
    options: list[str]
    headless: str  # the client's option for rows alone
    ready: str  # what it logs, which may be a while after its port opens
    stop: signal.Signals

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=DISK))) / "db"
        self.folder.parent.chmod(0o711)  # PostgreSQL may run as another user.

    @cached_property
    def server(self) -> Server:
        port = reserve_port(self.stack)
        command = [THROWAWAY_DB, "serve", "--dir", self.folder, "--port", port, *self.options]
        log, deadline = self.folder.with_name("log"), time.monotonic() + 60
        server = self.stack.enter_context(serving(command, DATABASE_CORES, port, log, self.stop))
        while self.ready not in log.read_text():
            if time.monotonic() > deadline:
                raise Failure(f"the database did not start: {log.read_text()}")
            time.sleep(0.01)
        return server

    def password(self) -> str:
        assert self.server
        return (self.folder / "password").read_text().strip()

    def sql(self, statements: str) -> str:
        assert self.server
        return output_of([THROWAWAY_DB, "sql", self.folder, self.headless], feed=statements)

    def url(self, schema: str, port: int) -> str:
        return f"{self.scheme}://leaf:{self.password()}@127.0.0.1:{port}/{schema}"


class PostgreSQL(Database):
    scheme = "postgres"
    options = ["--postgres", "--", "--shared-buffers=512MB", "--max-wal-size=1GB"]
    headless = "--tuples-only"
    ready = "ready to accept"
    stop = signal.SIGQUIT  # which ends its other processes too


class MariaDB(Database):
    scheme = "mysql"
    options = ["--", "--innodb-flush-log-at-trx-commit=1", "--innodb-buffer-pool-size=512M",
               "--innodb-log-file-size=128M"]
    headless = "--skip-column-names"
    ready = "ready for connections"
    stop = signal.SIGKILL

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

    def status(self, name: str) -> int:
        return int(self.sql(f"SHOW GLOBAL STATUS LIKE '{name}'").split()[1])
