"""Fails if two C++ files define a type or an inline variable of the same name in one namespace.

That breaks the one-definition rule, and no compiler or linker has to say so: it keeps one of the
two constructors for both. clang-format starts what is at namespace scope in the first column.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

OPENING = re.compile(r"namespace ([\w:]*) ?\{")
DEFINITION = re.compile(
    r"(?:struct|class|union|enum(?: class)?) (?:\[\[\w+\]\] )?(\w+)(?: final)?(?: \{| : |$)"
    r"|inline [^(=]*?(\w+)(?: =|\{)"
)


def definitions(path: Path) -> Iterator[tuple[str, int]]:
    """The qualified names, with their lines, but for those of unnamed namespaces."""
    scopes: list[str] = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if opened := OPENING.match(line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (defined := DEFINITION.match(line)) and all(scopes):
            yield "::".join([*scopes, defined[1] or defined[2]]), number


def main() -> int:
    places: dict[str, list[str]] = defaultdict(list)
    for folder in sys.argv[1:]:
        for path in sorted(Path(folder).rglob("*.[ch]pp")):
            for name, line in definitions(path):
                places[name].append(f"{path}:{line}")
    clashes = {name: found for name, found in places.items() if len(found) > 1}
    for name, found in clashes.items():
        print(f"{name} is defined in {' and '.join(found)}; rename one")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
