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


@pytest.mark.parametrize(
    ("offered", "sent", "is_suggested"),
    [("board_list", "boadr_list", True), ("Edit", "Edits", True), ("Edit", "Exit", False), ("set_id", "get_id", False)],
)
def test_only_a_slip_gets_a_suggestion(offered, sent, is_suggested):
    result = Repairer(tool(obj(), offered)).repair(sent, {})
    assert result.problems[0].code == "unknown-tool" and (f"Did you mean {offered}?" in result.error) == is_suggested


SHELL, READ = obj("command", command=STRING), obj("path", path=STRING)
LS = {"command": "ls"}


@pytest.mark.parametrize(
    ("tools", "sent", "arguments", "expected"),
    [
        ([tool(SHELL, "k8s-kubectl_get")], "kubectl_get", LS, "k8s-kubectl_get"),
        ([tool(SHELL, "github.create_issue")], "create_issue", LS, "github.create_issue"),
        ([tool(SHELL, "k8s_get", server="k8s")], "get", LS, "k8s_get"),
        ([tool(SHELL, "a__b__c__get")], "get", LS, "a__b__c__get"),
        ([tool(SHELL, "force_push")], "push", LS, None),
        ([tool(SHELL, "force-push")], "push", LS, None),
        ([tool(SHELL, "a-pod_get"), tool(SHELL, "b-pod_get")], "pod_get", LS, None),
        ([tool(SHELL, "k8s-kubectl_get")], "kubectl_get", {**LS, "context": "prod"}, None),
        ([tool(SHELL, "bash")], "execute_bash", {"cmd": "ls"}, "bash"),
        ([tool(SHELL, "Bash"), tool(READ, "Read")], "functions.read_file", {"file_path": "a"}, "Read"),
        ([tool(SHELL, "bash")], "run_shell_command", {**LS, "dir_path": "web"}, None),
        ([tool(SHELL, "bash"), tool(SHELL, "terminal")], "shell", LS, None),
        ([tool(SHELL, "bash"), tool(SHELL, "mcp__ssh__run_command")], "shell", LS, None),
        ([tool(SHELL, "mcp__ssh__run_command")], "shell", LS, None),
        ([tool(obj(id=STRING), "read")], "read_file", {}, None),
        ([tool(READ, "write")], "append_file", {"path": "a"}, None),
        ([tool(SHELL, "go", names=["launch"]), tool(SHELL, "Launch")], "launch", LS, "go"),
        ([tool(SHELL, "go", names=["launch"]), tool(SHELL, "launch")], "launch", LS, "launch"),
        ([tool(SHELL, "go", names=["launch"]), tool(SHELL, "start", names=["launch"])], "launch", LS, None),
    ],
)
def test_a_name_without_its_prefix_or_from_another_agent(tools, sent, arguments, expected):
    result = Repairer(tools).repair(sent, arguments)
    assert (None if result.arguments is None else result.name) == expected


def test_minimal_resolves_no_name():
    assert REPAIRER.repair("Bash", {}, posture="minimal").problems[0].code == "unknown-tool"
