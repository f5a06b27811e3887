"""A process that uses one language's client on request.

A driver's arguments are a token, a file of authorities, the timeout and reserve in milliseconds,
and the nodes. It prints "ready", or why it refuses them. Each line is then run on a thread of its
own: "NUMBER VERB TAG COUNT KEY DATE IDEMPOTENCY-KEY", where the last three may be empty. The answer
is "NUMBER ok ID..." or "NUMBER error CODE MESSAGE". At the end of its input it returns from its
main function, with the client left open.
"""
import subprocess
import threading
from concurrent.futures import Future
from urllib.parse import quote

PATIENCE = 90


class Refusal(Exception):
    def __init__(self, code, message):
        super().__init__(code, message)
        self.code, self.message = code, message


class Caller:
    def __init__(self, process, issued):
        """`issued` holds the IDs that any caller of this test has had, by tag."""
        self.process, self.issued, self.answers = process, issued, []
        if (greeting := process.stdout.readline()) != "ready\n":
            raise Refusal("settings", greeting)
        threading.Thread(target=self.read_answers, daemon=True).start()

    def read_answers(self):
        for line in self.process.stdout:
            number, _, answer = line.rstrip("\n").partition(" ")
            self.answers[int(number)].set_result(answer)
        for answer in self.answers:
            if not answer.done():
                answer.set_exception(AssertionError("the driver has ended"))

    def begin(self, verb, count=1, tag="orders", key="", date="", once=""):
        """Returns a function that waits for the IDs, and checks that none was seen before."""
        self.answers.append(answer := Future())
        words = len(self.answers) - 1, verb, tag, count, key, date, once
        print(*(quote(str(word), safe="") for word in words), file=self.process.stdin, flush=True)

        def finish():
            verdict, _, rest = answer.result(PATIENCE).partition(" ")
            if verdict == "error":
                raise Refusal(*rest.split(" ", 1))
            ids = list(map(str if verb == "id" else int, rest.split()))
            seen = set() if once else self.issued[tag]
            expected = len(seen) + count
            seen.update(ids)
            assert len(ids) == count and len(seen) == expected, f"{expected - len(seen)} repeats"
            return ids

        return finish

    def take(self, verb, count=1, tag="orders"):
        return self.begin(verb, count, tag)()

    def next(self, count=1, tag="orders"):
        return self.take("next", count, tag)

    def id(self, tag, count=1, **options):
        return self.begin("id", count, tag, **options)()

    def drop(self):
        self.take("drop", 0)

    def close(self):
        self.take("close", 0)

    def end(self):
        self.process.stdin.close()
        try:
            assert self.process.wait(PATIENCE) == 0, "the driver failed"
        except subprocess.TimeoutExpired:
            raise AssertionError("the driver stays alive") from None
