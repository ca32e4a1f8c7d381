import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).parents[2]
Script = Callable[..., None]


def call(name: str, **args: Any) -> dict[str, Any]:
    return {"calls": [{"name": name, "args": args}]}


@pytest.fixture
def script(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Script]:
    """Gives the test a home, a project, `sworn` on PATH, and a function that sets what the model will say."""
    config = tmp_path / "home/.config/sworn"
    for folder in (config, tmp_path / "project", tmp_path / "bin"):
        folder.mkdir(parents=True)
    (tmp_path / "bin/sworn").symlink_to(ROOT / "dist/sworn.cjs")
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path / "project")

    with contextlib.ExitStack() as servers:

        def start(*replies: Any) -> None:
            argv = ["node", str(ROOT / "python/tests/model.mjs"), json.dumps(replies)]
            server = servers.enter_context(subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            assert server.stdout
            settings = {"baseUrl": server.stdout.readline().decode().strip(), "model": "scripted"}
            (config / "config.jsonc").write_text(json.dumps(settings))

        yield start
