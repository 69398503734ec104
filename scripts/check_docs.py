"""Run the commands that the manual shows, and check that the files and pages that it names exist.

Usage: check_docs.py APYTHON. In a `console` block, a line that starts with `$ ` is a command. The lines after it are
its output, in which `...` stands for anything. Each page's commands share a new folder that holds examples/.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def commands(text: str, language: str) -> Iterator[tuple[str, str]]:
    """Each command in the blocks of one language, with its output."""
    for block in re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, output = entry.partition("\n")
            yield command, output


def wrong_outputs(page: Path, apython: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as tools, tempfile.TemporaryDirectory() as folder:
        Path(tools, "apython").symlink_to(apython)
        Path(tools, "python3.12").symlink_to(sys.executable)
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        environment = {"PATH": f"{tools}:{os.defpath}", "HOME": folder, "LC_ALL": "C.UTF-8"}
        for command, expected in commands(page.read_text(), "console"):
            done = subprocess.run(
                command, shell=True, cwd=folder, env=environment, input="", capture_output=True, text=True, timeout=300
            )
            pattern = ".*".join(map(re.escape, expected.split("...")))
            if done.returncode or not re.fullmatch(pattern, done.stdout, re.DOTALL):
                yield f"$ {command}\n{done.stdout}{done.stderr}[exit status {done.returncode}]"


def missing_files(page: Path) -> Iterator[str]:
    text = page.read_text()
    links = [page.parent / link for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text)]
    named = [ROOT / name for name in re.findall(r"(?<![\w/])(?:src|scripts|examples)/[\w/.-]*\w", text)]
    return (f"there is no {path}" for path in links + named if not path.exists())


def main() -> int:
    apython = Path(sys.argv[1]).resolve()
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    problems = [(page, problem) for page in pages for problem in (*missing_files(page), *wrong_outputs(page, apython))]
    for page, problem in problems:
        print(f"FAIL {page.name}: {problem}")
    print(f"{len(pages)} pages, {len(problems)} problems")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
