"""Runs the JSON Schema Test Suite through registration and validation: python .ci/conformance.py SUITE/tests

Fails on a difference that is not deliberate, and on a deliberate one that has gone. See docs/conformance.md.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from argrepair_server import Repairer, ToolError

DRAFTS = {
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
    "draft7": "http://json-schema.org/draft-07/schema#",
}
AGREES = "agrees"
REMOTE = "rejected for a $ref that is not local"
NO_OBJECT = "rejected for a root that takes no object"

# The cases whose schemas need another document, by file. None stands for every case of the file.
NEED_ANOTHER_DOCUMENT = {
    "refRemote": None,
    "defs": ["validate definition against metaschema"],
    "definitions": ["validate definition against metaschema"],
    "ref": ["remote ref, containing refs itself"],
    "dynamicRef": [
        "strict-tree schema, guards against misspelled properties",
        "tests for implementation dynamic anchor and reference link",
        "$ref and $dynamicAnchor are independent of order - $defs first",
        "$ref and $dynamicAnchor are independent of order - $ref first",
        "$ref to $dynamicRef finds detached $dynamicAnchor",
    ],
}
# By file, case and test.
OTHER_VERDICTS = {
    (
        "vocabulary",
        "schema that uses custom metaschema with with no validation vocabulary",
        "no validation: invalid number, but it still validates",
    ): "validated although its metaschema turns validation off",
}


def as_property(schema, draft):
    """`schema` as the property `v`. It is a resource of its own there, so each `$ref` means what it meant."""
    if isinstance(schema, dict):
        if draft == "draft7" and "$ref" in schema:
            # That draft ignores an $id beside a $ref, so the $ref moves one level down.
            rest = {keyword: value for keyword, value in schema.items() if keyword != "definitions"}
            schema = {"definitions": schema.get("definitions", {}), "allOf": [rest]}
        schema = {"$id": "https://suite.invalid/case", **schema}
    return {"$schema": DRAFTS[draft], "properties": {"v": schema}, "required": ["v"]}


def judge(schema, arguments):
    """Whether the call is valid, or else why there is no verdict."""
    try:
        repairer = Repairer({"name": "t", "inputSchema": schema})
    except ToolError as error:
        return f"rejected: {error}"
    result = repairer.repair("t", json.dumps(arguments), posture="off")
    if result.status == "clean" and result.arguments == arguments:
        return True
    if result.problems and result.problems[0].code in ("invalid", "unknown-key", "ambiguous-donor"):
        return False
    return f"{result.status}: {result.error or result.arguments}"


def trials(draft, schema, data):
    """Every instance is tried as a property, and an object also as the arguments themselves."""
    yield "property", as_property(schema, draft), {"v": data}
    if isinstance(data, dict) and isinstance(schema, dict):
        yield "root", {"$schema": DRAFTS[draft], **schema}, data


def classify(verdict, way, file, case, test):
    """The name of the outcome, or None if it is not the one that is expected."""
    text = str(verdict)
    if file in NEED_ANOTHER_DOCUMENT and case["description"] in (NEED_ANOTHER_DOCUMENT[file] or [case["description"]]):
        return REMOTE if "is not local" in text else None
    if name := OTHER_VERDICTS.get((file, case["description"], test["description"])):
        return name if verdict is (not test["valid"]) else None
    if way == "root" and "must accept an object" in text and not test["valid"]:
        return NO_OBJECT
    return AGREES if verdict is test["valid"] else None


def main(folder):
    failed = False
    for draft in DRAFTS:
        counts = Counter()
        for path in sorted(Path(folder, draft).glob("*.json")):
            for case in json.loads(path.read_text(encoding="utf-8")):
                for test in case["tests"]:
                    for way, schema, arguments in trials(draft, case["schema"], test["data"]):
                        verdict = judge(schema, arguments)
                        name = classify(verdict, way, path.stem, case, test)
                        counts[way, name or "DIFFERS"] += 1
                        if name is None:
                            failed = True
                            where = f"{draft}/{path.name}: {case['description']}: {test['description']}"
                            print(f"{where} (as the {way}): the suite says {test['valid']}, argrepair {verdict}")
        if not counts:
            sys.exit(f"{Path(folder, draft)} holds no tests")
        for (way, name), count in sorted(counts.items()):
            print(f"{draft}, as the {way}: {count} {name}")
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
