"""Runs the `sh` and `python` blocks of each page in order, in a directory that contains `instances/`."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command_line import run_cli

ROOT = Path(__file__).parent.parent
CODE_BLOCK = re.compile(r"^ *```(sh|python)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SETUP_COMMAND = re.compile(r"scripts/run\.py|^(\S*python\S* -m )?(pip|venv) ")


def run_shell_line(line):
    tokens = shlex.split(line, comments=True)
    if not tokens or SETUP_COMMAND.search(line):
        return
    if tokens[0] == "rbig-ilp" and not any(token in ("|", "&&", "<", ">", ">>") for token in tokens):
        run_cli(*tokens[1:])
    else:
        function = f'rbig-ilp() {{ {shlex.quote(sys.executable)} -m rbig_ilp "$@"; }}'
        subprocess.run(["bash", "-o", "pipefail", "-ec", f"{function}; {line}"], check=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "instances", tmp_path / "instances")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, code in CODE_BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                run_shell_line(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_have_existing_targets(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
