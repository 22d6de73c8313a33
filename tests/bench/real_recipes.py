"""How each real agent is pointed at a model and given one task, as docs/agents.md says, and its clean calls."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "argrepair-ci"
TASK = "Make the colour blue."
WINDOW = 100_000


class Recipe(NamedTuple):
    command: list[str]
    variables: dict[str, str]
    """They turn off telemetry and updates, or hold a dummy key."""
    files: dict[str, object]
    """In the agent's HOME. {url} stands for the base URL, which needs `--port`."""
    api: str = "openai"


class Agent(NamedTuple):
    title: str
    recipe: Recipe
    shell: Callable
    read: Callable | None = None
    write: Callable | None = None
    edit: Callable | None = None


OPENCODE = Agent(
    "opencode 1.19",
    Recipe(
        ["opencode", "run", "--pure", TASK],
        {f"OPENCODE_DISABLE_{part}": "1" for part in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")},
        {
            ".config/opencode/opencode.json": {
                "provider": {
                    "local": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": {"baseURL": "{env:OPENAI_BASE_URL}"},
                        "models": {"local": {"limit": {"context": WINDOW, "output": 4096}}},
                    }
                },
                "model": "local/local",
                "autoupdate": False,
                "share": "disabled",
            }
        },
    ),
    shell=lambda command: ("bash", {"command": command}),
    read=lambda path: ("read", {"filePath": path}),
    write=lambda path, text: ("write", {"filePath": path, "content": text}),
    edit=lambda path, old, new: ("edit", {"filePath": path, "oldString": old, "newString": new}),
)
PI = Agent(
    "pi 0.73",
    Recipe(
        ["pi", "--provider", "local", "--model", "local", "--no-session", "-p", TASK],
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
        {
            ".pi/agent/models.json": {
                "providers": {
                    "local": {
                        "baseUrl": "{url}",
                        "api": "openai-completions",
                        "apiKey": "none",
                        "models": [{"id": "local", "contextWindow": WINDOW}],
                    }
                }
            }
        },
    ),
    shell=lambda command: ("bash", {"command": command}),
    read=lambda path: ("read", {"path": path}),
    write=lambda path, text: ("write", {"path": path, "content": text}),
    edit=lambda path, old, new: ("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
)
CLINE = Agent(
    "Cline 3.0",
    Recipe(
        ["cline", "-P", "openai-compatible", "-m", "local", TASK],
        {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_TELEMETRY_DISABLED": "1", "CLINE_SESSION_BACKEND_MODE": "local"},
        {
            ".cline/data/settings/providers.json": {
                "version": 1,
                "providers": {
                    "openai-compatible": {
                        "settings": {
                            "provider": "openai-compatible",
                            "apiKey": "none",
                            "model": "local",
                            "baseUrl": "{url}",
                        },
                        "updatedAt": "2026-01-01T00:00:00.000Z",
                        "tokenSource": "manual",
                    }
                },
            }
        },
    ),
    shell=lambda command: ("run_commands", {"commands": [command]}),
    read=lambda path: ("read_files", {"files": [{"path": path}]}),
    write=lambda path, text: ("editor", {"path": path, "new_text": text}),
    edit=lambda path, old, new: ("editor", {"path": path, "old_text": old, "new_text": new}),
)
OPENHANDS = Agent(
    "OpenHands 1.58",
    Recipe(
        ["python", str(Path(__file__).with_name("real_openhands.py")), TASK],
        {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENHANDS_SUPPRESS_BANNER": "1"},
        {},
    ),
    shell=lambda command: ("terminal", {"command": command}),
    read=lambda path: ("file_editor", {"command": "view", "path": path}),
    write=lambda path, text: ("file_editor", {"command": "create", "path": path, "file_text": text}),
    edit=lambda path, old, new: (
        "file_editor",
        {"command": "str_replace", "path": path, "old_str": old, "new_str": new},
    ),
)
CONTINUE = Agent(
    "Continue 1.5",
    Recipe(
        ["cn", "--config", "{home}/.continue/config.yaml", "--auto", "-p", TASK],
        {
            "CONTINUE_CLI_ENABLE_TELEMETRY": "0",
            "CONTINUE_METRICS_ENABLED": "0",
            "CONTINUE_CLI_AUTO_UPDATED": "1",
            "CONTINUE_API_BASE": "{upstream}/",
        },
        {
            ".continue/config.yaml": {
                "name": "local",
                "version": "1",
                "schema": "v1",
                "models": [
                    {
                        "name": "local",
                        "provider": "openai",
                        "model": "local",
                        "apiKey": "none",
                        "apiBase": "{url}",
                        "capabilities": ["tool_use"],
                    }
                ],
            }
        },
    ),
    shell=lambda command: ("Bash", {"command": command}),
)
GEMINI = Agent(
    "Gemini CLI 0.72",
    Recipe(
        ["gemini", "--yolo", "-m", "local", "-p", TASK],
        {"GEMINI_API_KEY": "none", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        {
            ".gemini/settings.json": {
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "security": {"auth": {"selectedType": "gemini-api-key"}},
            }
        },
        api="gemini",
    ),
    shell=lambda command: ("run_shell_command", {"command": command}),
)
CODEX = Agent(
    "Codex 0.177",
    Recipe(
        ["codex", "exec", "--skip-git-repo-check", "-s", "workspace-write", TASK],
        {},
        {
            ".codex/config.toml": f"""
                model = "local"
                model_provider = "local"
                model_context_window = {WINDOW}
                check_for_update_on_startup = false
                analytics.enabled = false
                feedback.enabled = false
                features.plugins = false
                features.apps = false

                [model_providers.local]
                name = "local"
                base_url = "{{url}}"
                wire_api = "responses"
            """
        },
    ),
    shell=lambda command: ("exec_command", {"cmd": command}),
)
CLAUDE = Agent(
    "Claude Code 2.1",
    Recipe(
        ["claude", "--model", "local", "--permission-mode", "acceptEdits", "-p", TASK],
        {
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(WINDOW),
        },
        {},
        api="anthropic",
    ),
    shell=lambda command: ("Bash", {"command": command}),
)
AGENTS = {
    "opencode": OPENCODE,
    "pi": PI,
    "cline": CLINE,
    "openhands": OPENHANDS,
    "continue": CONTINUE,
    "gemini": GEMINI,
    "codex": CODEX,
    "claude": CLAUDE,
}


def set_up(name, home, url, upstream):
    """Writes the agent's files, and gives its command and its whole environment."""
    recipe, programs = AGENTS[name].recipe, CACHE / "agents" / name / "bin"
    if not programs.is_dir():
        raise SystemExit(f"{name} is not installed. Run: .ci/agents {name}")

    def filled(text):
        return text.replace("{url}", url).replace("{upstream}", upstream).replace("{home}", str(home))

    for path, content in recipe.files.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(filled(content if isinstance(content, str) else json.dumps(content)))
    path = os.pathsep.join([str(programs), str(CACHE / "node22" / "bin"), os.defpath])
    variables = {key: filled(value) for key, value in recipe.variables.items()}
    return [*map(filled, recipe.command)], {"HOME": str(home), "TMPDIR": str(home), "PATH": path, **variables}
