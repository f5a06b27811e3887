"""What every client must do. A caller checks each ID against all others of the same test."""
import json
import re
import signal
import time
from pathlib import Path
from urllib.parse import parse_qsl

from caller import Refusal
from stage import run, wait_until

CASES = []
HERE = Path(__file__).parent


def case(*languages):
    """Makes a function a test of the named languages, or else of all."""
    return lambda test: CASES.append((test, languages))


def refusal(code, call, *arguments, **options):
    """Returns the message."""
    try:
        call(*arguments, **options)
    except Refusal as error:
        assert error.code == code, error
        return error.message
    raise AssertionError(f"there was no {code} error")


def rising(ids):
    return ids == sorted(ids)


def http(status, body, head=""):
    return f"HTTP/1.1 {status} X\r\n{head}Content-Length: {len(body.encode())}\r\n\r\n{body}"


def load_until(caller, condition):
    wait_until(lambda: caller.next(500) and condition())


# Failing nodes. These come first because they wait the longest.

@case()
def the_preferred_node_is_tried_again_after_a_rest(stage):
    first, second = stage.dead_node(), stage.node()
    caller = stage.caller(first, second, reserve_for=1)
    caller.next()
    first.start()
    load_until(caller, first.issued)


@case()
def a_frozen_node_is_passed_over_under_load(stage):
    # A frozen node may hold its embedded store's lock, so the other has a store of its own.
    first, second = stage.node(), stage.node_of_another_store(start=10**12)
    caller = stage.caller(first, second, timeout=15)
    caller.next(5000)
    first.freeze()
    load_until(caller, second.issued)
    # Its late answer must not be taken for that of a later request.
    first.thaw()
    second.kill()
    caller.drop()
    assert caller.next(5000)[-1] < 10**12


@case()
def a_frozen_path_is_passed_over_and_not_tried_at_each_call(stage):
    node = stage.node()
    frozen = stage.proxy(node)
    frozen.freeze()
    assert rising(stage.caller(frozen, node, timeout=15).take("snowflake", 100))


@case()
def a_slow_node_gets_the_time_that_the_others_leave(stage):
    slow = stage.proxy(stage.node(), round_trip_ms=1500)
    dead = [stage.dead_node() for _ in range(19)]
    stage.caller(slow, *dead, timeout=20).next()


@case()
def a_call_fails_in_time_if_every_node_is_frozen(stage):
    nodes = stage.node(), stage.node()
    for node in nodes:
        node.freeze()
    caller = stage.caller(*nodes, timeout=0.5)
    for verb in "next", "snowflake":
        began = time.monotonic()
        refusal("unavailable", caller.take, verb)
        assert time.monotonic() - began > 0.45


@case()
def a_killed_node_is_passed_over_under_load(stage):
    first, second = stage.node(), stage.node()
    caller = stage.caller(first, second)
    for victim, survivor in (first, second), (second, first), (first, second):
        before = survivor.issued()
        busy = [caller.begin("next", 20_000) for _ in range(3)]
        victim.kill()
        for finish in busy:
            finish()
        caller.drop()
        caller.next()
        assert survivor.issued() > before
        victim.start()


@case()
def a_dead_and_a_failing_node_are_each_tried_once(stage):
    failing, good = stage.node_without_a_store(), stage.node()
    caller = stage.caller(stage.dead_node(), failing, good)
    assert caller.next() == [1]
    assert rising(caller.take("snowflake", 100))
    assert failing.metric('leaf_errors_total{code="unavailable"}') == 1


@case()
def a_draining_node_is_left_while_it_still_serves(stage):
    draining, other = stage.node("--drain", "10m"), stage.node()
    caller = stage.caller(draining, other)
    caller.take("snowflake")
    draining.process.terminate()
    wait_until(lambda: draining.get("/readyz")[0] == 503)
    caller.take("snowflake", 10)
    assert (draining.issued(), other.issued()) == (2, 9)


@case()
def with_no_node_a_call_names_each_cause_and_the_next_recovers(stage):
    dead, failing = stage.dead_node(), stage.node_without_a_store()
    caller = stage.caller(dead, failing)
    for verb in "next", "snowflake":
        message = refusal("unavailable", caller.take, verb)
        assert dead.url in message and failing.url in message and "503" in message, message
    dead.start()
    assert caller.next() == [1]


@case()
def a_connection_is_kept_and_one_that_the_node_closed_is_no_failure(stage):
    first, second = stage.node(), stage.node()
    caller = stage.caller(first, second)
    caller.take("snowflake", 200)
    assert first.metric("leaf_connections_accepted_total") < 10
    first.kill()
    first.start()
    caller.take("snowflake")
    assert second.issued() == 0


@case()
def answers_that_are_not_leafds_give_no_id(stage):
    whole = '{"first":"1","last":"9","ids":["12345"]}'
    answers = [
        "", "SSH-2.0\r\n", http(200, "<html>"), http(200, "7"), http(200, "null"), http(200, "{}"),
        http(200, whole)[:-1], http(200, whole)[:-5], http(404, "<html>"), http(502, whole),
        http(404, '{"status":404,"error":"Not Found","message":"No message available"}'),
        http(302, whole, f"Location: {stage.dead_node().url}/\r\n"),
        *(http(200, json.dumps(dict(zip(["first", "last", "ids"], values)))) for values in [
            ("9", "1", []), ("0", "9", ["0"]), ("-5", "5", ["-5"]), ("1", "1000000", ["1", "2"]),
            (str(2**63 - 1), str(2**63), [str(2**63)]), (1, 9, [7]), ("1x", "9", ["1x"])]),
    ]
    impostor = stage.impostor(lambda head: answer)
    caller = stage.caller(impostor)
    for answer in answers:
        for verb in "next", "snowflake":
            refusal("unavailable", caller.take, verb)
    assert stage.caller(impostor, stage.node()).next() == [1]


@case()
def a_reverse_proxy_may_add_a_prefix_and_frame_answers_its_own_way(stage):
    node = stage.node()

    def relay(head):
        body = node.get(head.split()[1].removeprefix("/ids"))[1]
        return "HTTP/1.1 200 OK\r\n" + frame(body)

    proxy = stage.impostor(relay)
    caller = stage.caller(f" {proxy.url}/ids/\n")
    for frame in (lambda body: f"\r\n{body}",
                  lambda body: f"transfer-encoding: chunked\r\n\r\n3\r\n{body[:3]}\r\n"
                               f"{len(body) - 3:x};x=y\r\n{body[3:]}\r\n0\r\n\r\n"):
        caller.take("snowflake", 3)
    assert all(head.startswith("GET /ids/api/") for head in proxy.heads)


# Counting

@case()
def one_caller_counts_from_the_start_with_no_gap(stage):
    node = stage.node()
    assert stage.caller(node).next(300_000) == list(range(1, 300_001))


@case()
def threads_and_processes_never_share_an_id(stage):
    node = stage.node()
    # So short a reserve makes ranges small, and their hand-overs many.
    callers = stage.caller(node, reserve_for=0.001), stage.caller(node)
    for finish in [caller.begin("next", 30_000) for caller in callers for _ in range(8)]:
        assert rising(finish())


@case()
def threads_lose_no_id_between_them(stage):
    caller = stage.caller(stage.node())
    threads = [caller.begin("next", 500) for _ in range(200)]
    assert max(max(finish()) for finish in threads) == 100_000


@case("java", "go")
def cursors_rise_and_share_no_id_with_each_other_or_the_tag(stage):
    caller = stage.caller(stage.node())
    for finish in [caller.begin(verb, 100_000) for verb in ("cursor", "cursor", "next") * 2]:
        assert rising(finish())


@case("java", "go")
def short_lived_cursors_waste_little(stage):
    caller = stage.caller(stage.node())
    caller.take("cursor", 10_000)
    first, *_, last = (caller.take("cursor")[0] for _ in range(100))
    assert last - first == 99


@case("java")
def a_cursor_that_threads_share_by_mistake_repeats_nothing(stage):
    caller = stage.caller(stage.node())
    for finish in [caller.begin("shared-cursor", 200_000) for _ in range(4)]:
        finish()


@case("node")
def calls_made_together_get_ids_in_their_order(stage):
    caller = stage.caller(stage.node())
    assert caller.take("all-at-once", 5000) + caller.take("all-at-once", 50_000) == list(
        range(1, 55_001))


@case()
def the_last_ids_are_exact_and_then_the_tag_is_exhausted(stage):
    stage.add_tag("last", start=2**63 - 100)
    node = stage.node()
    caller = stage.caller(node)
    ids = caller.next(99, "last")
    assert ids == list(range(2**63 - 100, 2**63 - 1)), ids
    refusal("exhausted", caller.next, 2, "last")


@case()
def a_tags_name_arrives_as_it_is(stage):
    names = ["a b+c/d", "100%", "a%20b", "订单😀", "?x=1#y&z", "..", "a/", "'\"\\"]
    for number, name in enumerate(names, 1):
        stage.add_tag(name, start=number * 10**6)
    caller = stage.caller(stage.node())
    for number, name in enumerate(names, 1):
        assert caller.next(1, name) == [number * 10**6]


@case()
def a_quiet_process_wastes_few_ids_whatever_the_step(stage):
    stage.add_tag("wide", step=1_000_000)
    node = stage.node()
    caller = stage.caller(node)
    caller.next(3, "wide")
    caller.end()
    assert node.issued() <= 32


@case()
def a_busy_process_outlasts_the_loss_of_every_node(stage):
    node = stage.node()
    caller = stage.caller(node, reserve_for=3600)
    caller.next(20_000)
    wait_until(lambda: node.issued() > 90_000)
    node.kill(signal.SIGTERM)
    assert rising(caller.next(60_000))
    refusal("unavailable", caller.next, 1_000_000)
    node.start()
    caller.next()


# IDs by a tag's rule

def idempotency_key(head):
    return re.search(r"(?im)^idempotency-key: (\S+)", head)[1]


def add_invoices(stage):
    stage.add_tag("invoice", "--pattern", "{key}/{YYYY}/{0000}", "--keyed", "--restart", "year",
                  "--zone", "Europe/Berlin")


@case()
def a_rules_ids_go_by_key_date_and_count(stage):
    add_invoices(stage)
    caller = stage.caller(stage.node())
    assert caller.id("orders") == ["1"]
    assert caller.id("invoice", key="acme", date="2026-12-31") == ["acme/2026/0001"]
    assert caller.id("invoice", key="acme", date="2027-01-01") == ["acme/2027/0001"]
    assert caller.id("invoice", 2, key='订&+"', date="2026-06-01") == [
        '订&+"/2026/0001', '订&+"/2026/0002']
    refusal("bad_request", caller.id, "invoice")
    refusal("bad_request", caller.id, "orders", key="acme")
    refusal("unknown_tag", caller.id, "mistyped")


@case()
def a_rules_ids_have_no_gap_though_answers_are_lost(stage):
    def lose_the_answer(head):
        first.get(head.split()[1], {"Idempotency-Key": idempotency_key(head)})
        return ""

    add_invoices(stage)
    first, second = stage.node(), stage.node()
    lossy = stage.impostor(lose_the_answer)
    ids = [stage.caller(lossy, second).id("invoice", key="a", date="2027-01-04") for _ in range(3)]
    assert ids == [["a/2027/0001"], ["a/2027/0002"], ["a/2027/0003"]] and len(lossy.heads) == 3


@case()
def a_rules_id_is_given_again_for_the_callers_own_idempotency_key(stage):
    add_invoices(stage)
    caller = stage.caller(stage.node())
    for _ in range(2):
        assert caller.id("invoice", key="a", date="2027-01-04", once="sale-1") == ["a/2027/0001"]


@case()
def id_retries_under_one_key_and_each_call_has_its_own(stage):
    answers = iter([
        "", http(503, "{}"), http(200, '{"ids":["a"]}'), http(200, '{"ids":["a\\"","\\u8ba2"]}'),
        http(200, '{"ids":["c"]}'), http(422, '{"error":"mismatch","message":"no"}')])
    impostor = stage.impostor(lambda head: next(answers))
    caller = stage.caller(impostor)
    assert caller.id("a/b", 2, key="k &+=", date="2026-12-31") == ['a"', "订"]
    assert caller.id("orders") == ["c"]
    refusal("mismatch", caller.id, "orders", once="sale-1")
    refusal("bad_request", caller.id, "orders", once="a\r\nX: y")
    *retried, second, given = map(idempotency_key, impostor.heads)
    assert retried == [retried[0]] * 4 and second != retried[0] and given == "sale-1"
    path, query = impostor.heads[0].split()[1].split("?")
    assert (path, dict(parse_qsl(query))) == (
        "/api/id/a%2Fb", {"format": "json", "count": "2", "key": "k &+=", "date": "2026-12-31"})


@case()
def id_retries_at_a_modest_pace_until_the_timeout_or_a_close(stage):
    impostor = stage.impostor(lambda head: "")
    refusal("unavailable", stage.caller(impostor, timeout=1).id, "orders")
    assert len(impostor.heads) < 30
    caller = stage.caller(impostor)
    waiting = caller.begin("id")
    wait_until(lambda: len(impostor.heads) > 35)
    caller.close()
    refusal("closed", waiting)


# Errors and settings

@case()
def a_mistake_carries_the_servers_words_and_is_not_retried(stage):
    node, other = stage.node(), stage.node()
    caller = stage.caller(node, other)
    expected = json.loads(node.get("/api/segment/range/%E6%97%A0%22%5C")[1])["message"]
    assert refusal("unknown_tag", caller.next, 1, '无"\\') == expected
    refusal("bad_request", caller.next, 1, "x" * 129)
    refusal("bad_request", caller.next, 1, "a\r\nb")
    refusal("bad_request", caller.next, 1, "")
    assert (node.metric("leaf_errors_total"), other.metric("leaf_errors_total")) == (5, 0)


@case()
def a_token_is_sent(stage):
    (stage.folder / "tokens").write_text("s3cret orders\n")
    node = stage.node("--auth-file", stage.folder / "tokens")
    caller = stage.caller(node, token="s3cret\r\n")
    assert caller.next() == [1]
    refusal("forbidden", caller.take, "snowflake")
    refusal("unauthorized", stage.caller(node).next)


@case()
def https_checks_the_authority_and_the_name(stage):
    def secure_node(names):
        pem = stage.folder / f"{names}.pem"
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-subj", "/CN=leafd", "-addext", f"subjectAltName={names}", "-out", pem,
            "-keyout", f"{pem}.key")
        node = stage.node("--tls-cert", pem, "--tls-key", f"{pem}.key")
        return node.url.replace("http", "https"), pem

    url, authority = secure_node("IP:127.0.0.1")
    assert stage.caller(url, authority=authority).next(1000) == list(range(1, 1001))
    assert "cert" in refusal("unavailable", stage.caller(url).next)
    url, authority = secure_node("DNS:other.invalid")
    assert "127.0.0.1" in refusal("unavailable", stage.caller(url, authority=authority).next)


@case()
def bad_settings_are_refused_at_once_and_no_secret_is_shown(stage):
    good = stage.dead_node().url
    for nodes, options, cause in [
        ([], {}, "one node"), (["127.0.0.1:8080"], {}, "URL"), ([good, ""], {}, "URL"),
        ([good.replace("//", "//me:s3cret@")], {}, "URL"), ([f"{good}?s3cret"], {}, "URL"),
        ([good], {"token": "s3cret\r\nX: y"}, "token"), ([good], {"timeout": -1}, "above 0"),
    ]:
        message = refusal("settings", stage.caller, *nodes, **options)
        assert cause in message and "s3cret" not in message, message
    stage.caller("http://leaf_1", "https://[::1]:8443")  # good, and never contacted


# Dropping, closing and ending

@case()
def a_drop_forgets_every_id_and_connection(stage):
    node = stage.node()
    caller = stage.caller(node)
    caller.next(2)  # enough to leave part of a slice, and too few to start a fetch
    mark = int(node.get("/api/segment/get/orders")[1])
    caller.drop()
    wait_until(lambda: node.connections() == 0)
    assert caller.next()[0] > mark


@case()
def a_range_on_its_way_at_a_drop_is_not_used(stage):
    node = stage.node()
    caller = stage.caller(node)
    caller.take("snowflake")
    node.freeze()
    waiting = caller.begin("next")
    wait_until(node.has_unread_request)
    caller.drop()
    node.thaw()
    # Of the two ranges, the waiting call and the next must both get the second to be asked for.
    wait_until(lambda: node.issued() >= 1 + 2 * 16)
    ids = waiting() + caller.next(16)
    assert ids[-1] > 32, ids


@case("java", "go")
def a_drop_reaches_cursors(stage):
    stage.add_tag("wide", step=1_000_000)  # so that no range is cut short
    ids = stage.caller(stage.node()).take("dropping-cursor", 20, "wide")
    assert all(later - earlier >= 16 for earlier, later in zip(ids, ids[1:])), ids


@case()
def drops_under_load_repeat_nothing_and_fail_nothing(stage):
    caller = stage.caller(stage.node())
    verbs = ["next", "cursor" if stage.language.name in ("java", "go") else "next"]
    for _ in range(30):
        busy = [caller.begin(verb, 3000) for verb in verbs * 2] + [caller.begin("snowflake", 5)]
        caller.drop()
        for finish in busy:
            finish()


@case()
def a_close_ends_waiting_calls_later_calls_and_connections(stage):
    stage.add_tag("other")
    node = stage.node()
    caller = stage.caller(node)
    caller.next(3)
    node.freeze()
    waiting = caller.begin("next", 1, "other")
    wait_until(node.has_unread_request)
    caller.close()
    refusal("closed", waiting)
    node.thaw()
    for verb, tag in ("next", "orders"), ("next", "new"), ("snowflake", ""):
        refusal("closed", caller.take, verb, 1, tag)
    caller.close()
    wait_until(lambda: node.connections() == 0)


@case()
def a_fetch_in_the_background_keeps_no_process_alive(stage):
    node = stage.node()
    caller = stage.caller(node, reserve_for=3600)
    caller.next()
    node.freeze()
    caller.next(14)
    wait_until(node.has_unread_request)
    caller.end()


@case("node")
def a_waiting_call_does_keep_its_process_alive(stage):
    caller = stage.caller(stage.proxy(stage.node(), round_trip_ms=200))
    waiting = [caller.begin("next"), caller.begin("snowflake", 3)]
    caller.end()
    for finish in waiting:
        finish()


@case("go")
def a_context_ends_a_wait(stage):
    node = stage.node()
    node.freeze()
    caller = stage.caller(node)
    assert refusal("other", caller.take, "impatient-next") == "context deadline exceeded"
    node.thaw()
    assert caller.next() == [1]


# One language's ways

@case("go", "python")
def it_installs_from_a_git_url(stage):
    stage.driver = stage.language.install_from_git(stage.folder)
    assert stage.caller(stage.node()).next(2) == [1, 2]


@case("python")
def forked_children_never_use_their_parents_ids(stage):
    run(*stage.language.python, HERE / "python_forks.py", stage.node().url)


@case("python")
def uwsgis_workers_neither_hang_nor_share_their_masters_ids(stage):
    def two_workers_have_answered():
        worker, *taken = site.get("/")[1].split()
        workers.add(worker)
        ids.extend(taken)
        return len(workers) == 2

    site, workers, ids = stage.dead_node(), set(), []
    site.process = stage.start(
        "uwsgi-core", "--plugin", "python3", "--master", "--no-orphans", "--processes", "2",
        "--max-requests", "1", "--min-worker-lifetime", "0",  # so that no worker answers them all
        "--http-socket", f"127.0.0.1:{site.port}", "--pythonpath", stage.language.site,
        "--wsgi-file", HERE / "python_uwsgi.py", "--pyargv", stage.node().url, "--need-app")
    wait_until(site.listens)
    wait_until(two_workers_have_answered)
    site.kill(signal.SIGINT)
    assert len(ids) == len(set(ids)) >= 100


@case("python")
def it_is_a_default_in_sqlalchemy(stage):
    run(*stage.language.python, HERE / "python_sqlalchemy.py", stage.node().url)


@case("python")
def it_is_a_default_in_django(stage):
    run(*stage.language.python, HERE / "python_django.py", stage.node().url, cwd=stage.folder)
