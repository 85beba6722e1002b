#!/usr/bin/env python3
"""Compiles the files of src/ one by one, which finds includes that the unity build makes up for."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"


def commands(build: Path) -> list[list[str]]:
    found = []
    for unit in json.loads((build / "compile_commands.json").read_text()):
        if "/Unity/" not in unit["file"]:
            continue
        words = shlex.split(unit["command"])
        for file in re.findall(r'#include "(.+)"', Path(unit["file"]).read_text()):
            if Path(file).is_relative_to(SOURCES):
                found.append([*words[: words.index("-o")], "-fsyntax-only", file])
    return sorted(found, key=lambda command: command[-1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth file")
    parser.add_argument("--turn", type=int, default=0, help="which of those N sets")
    options = parser.parse_args()
    chosen = commands(options.build)[options.turn % options.every :: options.every]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = sum(status != 0 for status in pool.map(subprocess.call, chosen))
    print(f"{len(chosen) - failures} of {len(chosen)} files compile alone.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
