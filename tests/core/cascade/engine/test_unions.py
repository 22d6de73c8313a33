import pytest

from tests.support.tools import BOOLEAN, INTEGER, STRING, array, obj, outcome, result_of

ZOD = {"origin": "zod"}
FILE = obj("kind", kind={"const": "file"}, path=STRING, size=INTEGER)
LINK = obj("kind", "url", kind={"const": "link"}, url=STRING)


def either(*branches, keyword="anyOf"):
    return {keyword: list(branches)}


CASES = {
    "tag-picks-the-branch": (either(FILE, LINK), {"Kind": "FILE", "size": "1"}, {"kind": "file", "size": 1}),
    "branches-agree": (either(obj(n=INTEGER), obj(n=INTEGER, m=STRING)), {"n": "1"}, {"n": 1}),
    "branches-differ": (either(obj(n=INTEGER), obj(n=array(STRING))), {"n": "1"}, "ambiguous-value"),
    "one-would-ignore-it": (either(obj(dryRun=BOOLEAN), obj(other=STRING)), {"dry_run": True}, "ambiguous-alias"),
    "declared-by-a-sibling": (
        either(obj("path", path=STRING), obj("file", file=STRING)),
        {"file": "a", "colour": 1},
        {"file": "a", "colour": 1},
    ),
    "valid-stays-in-its-branch": (either(obj(n=INTEGER), obj(n=STRING)), {"n": "1", "x": 1}, {"n": "1", "x": 1}),
    "shared-properties": (
        {**obj(a=INTEGER, b=INTEGER), **either({"required": ["a"]}, {"required": ["b"]})},
        {"a": None, "_b": "1"},
        {"b": 1},
    ),
    "no-envelope-in-a-sibling": (either(obj("a", a=INTEGER), obj("no", no=obj("a", "b"))), {"no": {"a": 1}}, "invalid"),
    "no-alias-in-a-sibling": (
        either(obj("path", path=STRING), obj("file", "url", file=STRING)),
        {"file": "a"},
        "invalid",
    ),
    "sibling-is-no-rival": (
        either(obj("text", text=STRING), obj("content", content=STRING)),
        {"text": 5},
        {"text": "5"},
    ),
    "tag-frees-the-alias": (
        either(FILE, obj("file", kind={"const": "x"})),
        {"kind": "file", "file": "a"},
        {"kind": "file", "path": "a"},
    ),
    "default-picks-no-branch": (
        either(obj("op", op={"const": "delete", "default": "delete"}), obj("op", op={"const": "get"})),
        {},
        "invalid",
    ),
    "filter": (either(obj("v", v=INTEGER), obj("all", all=array({"$ref": "#"}))), {"_v": "1"}, {"v": 1}),
    "near-miss-in-a-sibling": (
        either(obj("x", x={}), obj("x", dryRun=BOOLEAN, y=INTEGER)),
        {"x": 1, "y": "2", "dryRum": True},
        "near-miss-key",
    ),
    "fits-two": (either(obj(a=INTEGER), obj(b=INTEGER), keyword="oneOf"), {"a": 1}, "invalid"),
    "refers-to-itself": (either({"$ref": "#"}, obj(n=INTEGER)), {"n": 1}, {"n": 1}),
}


@pytest.mark.parametrize(("schema", "arguments", "expected"), CASES.values(), ids=CASES)
def test_union(schema, arguments, expected):
    assert outcome(schema, arguments) == expected


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
def test_opening_a_generated_union_loses_none_of_its_meaning(keyword):
    schema = obj(v=either(obj(closed=True, a=INTEGER), obj(closed=True, b=INTEGER), keyword=keyword), closed=True)
    assert outcome(schema, {"v": {"b": 1}, "extra": 1}, entry=ZOD) == {"v": {"b": 1}, "extra": 1}
    assert outcome(schema, {"v": {"b": "1"}}, entry=ZOD) == {"v": {"b": 1}}
    assert outcome(schema, {"v": {"b": "lots"}}, entry=ZOD) == "invalid"


def test_a_recursive_union_is_walked_once():
    """Listing this call's errors takes a validator 2**120 steps."""
    inner = {"$ref": "#"}
    schema = either(
        obj("next", next=inner), obj("next", next=inner, x=STRING), obj("depth", closed=True, depth=INTEGER)
    )

    def nest(value):
        for _ in range(120):
            value = {"next": value}
        return value

    assert outcome(schema, nest({"depth": "1"})) == nest({"depth": 1})
    assert outcome(schema, nest({"depth": "x"})) == "invalid"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"kind": "link"}, "url is required but missing"),
        ({"kind": "dir"}, 'kind must be one of "file", "link", not the string "dir"'),
    ],
)
def test_a_refusal_speaks_of_the_branch_that_was_meant(arguments, words):
    assert words in result_of(either(FILE, LINK, keyword="oneOf"), arguments).problems[0].message
