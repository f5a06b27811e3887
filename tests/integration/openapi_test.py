#!/usr/bin/python3
"""Holds docs/openapi.yaml against the route table and against a real node's answers."""
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import traceback
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import jsonschema
import yaml

BUILD = Path(os.environ.get("BUILD", "build"))
META_SCHEMA = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")
DOCUMENT = yaml.safe_load(Path("docs/openapi.yaml").read_text())


def resolved(part):
    """Follows references, and closes the schemas so that a field nobody described is an error."""
    if isinstance(part, list):
        return [resolved(each) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        kind, name = part["$ref"].split("/")[2:]
        return resolved(DOCUMENT["components"][kind][name])
    part = {key: resolved(value) for key, value in part.items()}
    if "properties" in part:
        part["additionalProperties"] = False
    return {"anyOf": [{"type": "null"}, part]} if part.pop("nullable", False) else part


OPERATIONS = {path: resolved(item["get"]) for path, item in DOCUMENT["paths"].items()}


ADMIN = "/api/tags/{tag}"
ADDITION = resolved(DOCUMENT["paths"][ADMIN]["put"])
TOKEN = "the-test-of-the-description"


def call(node, path, method="GET", accept="*/*", body=None, headers={}, **values):
    """Asserts that the answer is as described, and returns its status and body."""
    operation, target = ADDITION if method == "PUT" else OPERATIONS[path], path
    for parameter in operation.get("parameters", []):
        name = parameter["name"]
        if parameter.get("required"):
            values.setdefault(name, parameter["example"])
        if parameter["in"] == "path":
            target = target.replace("{%s}" % name, values.pop(name))
    target += "?" + urlencode(values)
    node.request(method, target, body and json.dumps(body),
                 {"Accept": accept, "Authorization": f"Bearer {TOKEN}", **headers})
    answer = node.getresponse()
    body = answer.read().decode()
    responses = operation["responses"]
    response = responses.get(str(answer.status)) or responses["default"]
    content_type = answer.headers.get_content_type()
    if content_type == "application/json":
        body = json.loads(body)
    jsonschema.Draft4Validator(response["content"][content_type]["schema"]).validate(body)
    for name, header in response.get("headers", {}).items():
        assert name in answer.headers or not header.get("required"), (target, name)
    return answer.status, body


def query_parameters():
    for path, operation in OPERATIONS.items():
        for parameter in operation.get("parameters", []):
            if parameter["in"] == "query":
                yield path, parameter["name"], parameter["schema"]


def the_file_is_valid_openapi(node):
    jsonschema.validate(DOCUMENT, json.loads(META_SCHEMA.read_text()))
    assert DOCUMENT["info"]["version"] == call(node, "/api/status")[1]["node"]["version"]


def it_has_the_paths_of_the_route_table(node):
    table = re.findall(r'\{"(/.*?)"', Path("server/http/routes.c").read_text())
    routes = {path.replace("<", "{").replace(">", "}") for path in table}
    assert routes | {"/api/snowflake/get"} == set(OPERATIONS), routes ^ set(OPERATIONS)


def it_has_the_error_codes_of_the_server(node):
    codes = call(node, "/api/status")[1]["traffic"]["errors"]
    assert list(codes) == DOCUMENT["components"]["schemas"]["ErrorCode"]["enum"]


def every_path_answers_as_described(node):
    for path in OPERATIONS:
        for method in ["GET"] if path == ADMIN else ["GET", "POST"]:
            assert call(node, path, method)[0] < 400, path
        assert call(node, path, accept="application/json")[0] < 400, path


def every_described_value_is_accepted(node):
    for path, name, schema in query_parameters():
        values = ["true", "false"] if schema["type"] == "boolean" else schema.get("enum", [])
        for value in values + [schema[end] for end in ("minimum", "maximum") if end in schema]:
            assert call(node, path, **{name: value})[0] == 200, (path, name, value)


def values_beyond_the_described_ones_are_refused(node):
    for path, name, schema in query_parameters():
        values = ["5"] if "enum" in schema or schema["type"] == "boolean" else []
        values += [schema["minimum"] - 1] if "minimum" in schema else []
        values += [schema["maximum"] + 1] if "maximum" in schema else []
        for value in values:
            assert call(node, path, **{name: value})[0] == 400, (path, name, value)


def failures_answer_as_described(node):
    for path in OPERATIONS:
        if "{tag}" in path:
            assert call(node, path, tag="missing")[0] == 404, path
        if "tinyid" in path:
            status, body = call(node, path, bizType="missing")
            assert status == 200 and (body == "" or body["code"] == 6), path
    assert call(node, "/api/segment/get/{tag}", tag="spent", count=100)[0] == 409


def a_tag_is_added_and_numbered_as_described(node):
    content = ADDITION["requestBody"]["content"]["application/json"]
    jsonschema.validate(content["example"], content["schema"])
    for status in 201, 200:
        assert call(node, ADMIN, "PUT", body=content["example"], tag="invoice")[0] == status
    assert call(node, ADMIN, "PUT", body=content["example"])[0] == 409
    listed = call(node, ADMIN, "PUT", body={"colour": 1})[1]["message"].split("; use ")[1]
    assert re.split(", | or ", listed) == list(content["schema"]["properties"])

    asked = {"tag": "invoice", "key": "a", "date": "2026-12-31"}
    once = {"Idempotency-Key": "sale"}
    assert call(node, "/api/id/{tag}", headers=once, **asked) == (200, "a/2026/0001")
    assert call(node, "/api/id/{tag}", format="json", **asked) == (200, {"ids": ["a/2026/0002"]})
    assert call(node, "/api/id/{tag}", headers=once, count=2, **asked)[0] == 422
    assert call(node, "/api/segment/get/{tag}", tag="invoice")[0] == 409


def the_status_of_a_tag_in_use_is_as_described(node):
    deadline = time.monotonic() + 30
    while not call(node, "/api/status")[1]["tag_summary"]["shortest_runway"]:
        assert time.monotonic() < deadline
        call(node, "/api/segment/get/{tag}")
        time.sleep(0.1)


TESTS = [
    the_file_is_valid_openapi,
    it_has_the_paths_of_the_route_table,
    it_has_the_error_codes_of_the_server,
    every_path_answers_as_described,
    every_described_value_is_accepted,
    values_beyond_the_described_ones_are_refused,
    failures_answer_as_described,
    a_tag_is_added_and_numbered_as_described,
    the_status_of_a_tag_in_use_is_as_described,
]


def passes(test, port):
    try:
        test(HTTPConnection("127.0.0.1", port, timeout=30))
    except Exception:
        print("not ok", test.__name__, "\n" + traceback.format_exc()[-2000:])
        return False
    print("ok", test.__name__)
    return True


def main(folder):
    store = ["--db-url", "embedded", "--data-dir", folder]
    environment = {name: text for name, text in os.environ.items() if not name.startswith("LEAF_")}
    for tag in ["orders"], ["unused"], ["spent", "--start", str(2**63 - 10)]:
        subprocess.run([BUILD / "leafctl", *store, "tag", "add", *tag], env=environment,
                       check=True, capture_output=True)
    tokens = Path(folder, "tokens")
    tokens.write_text(f"{TOKEN} * @snowflake @uuid @status @admin\n")
    command = [BUILD / "leafd", *store, "--listen", "127.0.0.1:0", "--timeout", "20s",
               "--auth-file", tokens]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as leafd:
        try:
            line = next(line for line in leafd.stderr if "listening on" in line)
            results = [passes(test, int(line.rsplit(":", 1)[1])) for test in TESTS
                       if os.environ.get("CASE", "") in test.__name__]
        finally:
            leafd.terminate()
            log = leafd.stderr.read()
    assert leafd.returncode == 0, log
    return all(results)


with tempfile.TemporaryDirectory(prefix="leafd-openapi.") as data_dir:
    sys.exit(0 if main(data_dir) else 1)
