"""Runs a command where the packages that it needs are installed.

    with_packages.py EXTRA "MODULE..." COMMAND...

If this Python can import every MODULE and CMake is at hand, it is used as it is, with no network.
Otherwise risq's dependencies and its EXTRA go into a virtual environment under .venv/. The command
`python` means whichever was chosen.
"""

import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def requirements(extra: str) -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]

    def expanded(name: str) -> list[str]:
        wanted = []
        for each in extras.get(name, []):
            wanted += expanded(each[5:-1]) if each.startswith("risq[") else [each]
        return wanted

    return ["cmake>=3.24", "scipy-openblas32>=0.3.28", *project["dependencies"], *expanded(extra)]


def environment(extra: str) -> Path:
    # The benchmarks' XGBoost and the tests' CPU-only build of it cannot be installed together.
    folder = ROOT / ".venv" / ("bench" if extra == "bench" else "main")
    python = folder / "bin" / "python"
    record = folder / "installed.txt"
    if not record.exists():
        venv.create(folder, with_pip=True, symlinks=True)
        record.touch()
    installed = record.read_text().splitlines()
    if missing := [each for each in requirements(extra) if each not in installed]:
        print(f"Installing into {folder.relative_to(ROOT)}: {', '.join(missing)}", file=sys.stderr)
        pip = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        if subprocess.run([*pip, *missing], check=False).returncode:
            sys.exit("pip could not install them. Offline, install them into this Python first.")
        record.write_text("\n".join(installed + missing))
    return python


def main(extra: str, modules: str, *command: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (nothing has checked it yet)
        sys.exit("risq needs Python 3.11 or later. Name one: make PYTHON=python3.12 ...")
    python = Path(sys.executable)
    if not (shutil.which("cmake") and all(find_spec(name) for name in modules.split())):
        python = environment(extra)
    os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    program = str(python) if command[0] == "python" else command[0]
    os.execvp(program, [program, *command[1:]])


if __name__ == "__main__":
    main(*sys.argv[1:])
