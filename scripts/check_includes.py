#!/usr/bin/env python3
"""Checks that each folder of src/ includes only the folders below it: check_includes.py FILE..."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may also use whatever these may use.
MAY_USE: dict[str, list[str]] = {
    "base": [],
    "binary": ["base"],
    "instrument": ["binary"],
    "format": ["base"],
    "cuda": ["format"],
    "collect": ["cuda", "instrument"],
    "replay": ["cuda", "instrument"],
    "host": ["format"],
    "profile": ["format", "binary"],
    "rules": ["base"],
    "analysis": ["profile", "rules"],
    "output": ["analysis"],
    "view": ["output"],
    "record": ["analysis", "host", "replay"],
    "cli": ["record", "view"],
}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def usable_from(folder: str) -> set[str]:
    return {folder}.union(*(usable_from(lower) for lower in MAY_USE[folder]))


def violations(file: Path) -> Iterator[str]:
    folder = file.parts[1]
    if folder not in MAY_USE:
        yield f"{file}: src/{folder} has no entry in {Path(__file__).name}"
        return
    forbidden = MAY_USE.keys() - usable_from(folder)
    for number, line in enumerate(file.read_text().splitlines(), start=1):
        if include := INCLUDE.match(line):
            header = posixpath.normpath(include[1]).lstrip("./")
            used, separator, _ = header.partition("/")
            if separator and used in forbidden:
                yield f"{file}:{number}: src/{folder} may not include {header}"


def main() -> None:
    found = [violation for name in sys.argv[1:] for violation in violations(Path(name))]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
