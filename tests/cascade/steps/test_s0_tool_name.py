import pytest

from argrepair_server import Repairer
from tests.support.tools import STRING, obj, tool

NAMES = ["board_list", "read-file", "readFile", "bash"]
REPAIRER = Repairer([tool(obj(command=STRING), name) for name in NAMES])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("BoardList", "board_list"),
        ("functions.bash<|channel|>commentary json", "bash"),
        ("`bash`\n</invoke>", "bash"),
        ("functions.bash:0", "bash"),
        ("bash<|end|><|start|>assistant<|channel|>commentary to=functions.bash", "bash"),
        ("bash<|channel|>commentary to=functions.readFile", None),
        ("bash<dryRun>", None),
        ("readFile", "readFile"),
        ("read_file", None),
        ("board_link", None),
        ('bash<|message|>{"command": "ls"}', None),
        ("bash<arg_key>command</arg_key><arg_value>rm -r build/ca", None),
        ("bash<arg_key>colour</arg_key><arg_value>red</arg_value>", None),
        ("", None),
    ],
)
def test_name(name, expected):
    result = REPAIRER.repair(name, {})
    assert (result.name if expected else result.problems[0].code) == (expected or "unknown-tool")
    assert (result.arguments is None) == (expected is None)


def test_arguments_in_the_name_join_the_call_unless_it_has_them():
    name = "bash<arg_key>command</arg_key><arg_value>ls</arg_value>"
    assert REPAIRER.repair(name, {}).arguments == {"command": "ls"}
    assert REPAIRER.repair(name, {"command": "pwd"}).status == "unrepairable"


def test_near_names_are_only_suggested():
    assert "Did you mean board_list?" in REPAIRER.repair("board_link", {}).error


def test_minimal_resolves_no_name():
    assert REPAIRER.repair("Bash", {}, posture="minimal").problems[0].code == "unknown-tool"
