"""Prints the licences of all that is built into the program, and copies the source of the crates that ask for that.

Usage: licences.py FOLDER_FOR_SOURCES
"""

import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

# Any other licence stops the build, until someone has read what it asks for.
PERMISSIVE = {"MIT", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "Zlib", "0BSD", "Unlicense", "Unicode-3.0"}
FONTS = {"OFL-1.1", "Ubuntu-font-1.0"}
# The crates under these are also named in `copyright`.
WITH_SOURCE = {"rawler": "LGPL-2.1", "option-ext": "MPL-2.0"}
NOTICE = re.compile(
    r"(un)?licen[cs]e|copying|copyright|notice|patents|ofl|ufl|.*-license|hack-regular\.txt", re.IGNORECASE
)


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def crates() -> list[dict[str, Any]]:
    tree = cargo("tree", "--edges", "normal,no-proc-macro", "--prefix", "none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    listed = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", "host-tuple"))["packages"]
    return [crate for crate in listed if crate["source"] and (crate["name"], f"v{crate['version']}") in used]


def is_known(crate: dict[str, Any]) -> bool:
    known = PERMISSIVE | FONTS | {WITH_SOURCE.get(crate["name"])}
    terms = (crate["license"] or "").split(" AND ")
    return all(known & set(re.split(r" OR |/", term.strip("()"))) for term in terms)


def notices(folder: Path) -> list[Path]:
    found = (path for path in sorted(folder.rglob("*")) if path.is_file() and NOTICE.match(path.name))
    return [path for path in found if path.suffix not in {".rs", ".py", ".toml"} and "tests" not in path.parts]


def main() -> None:
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for file, work in [("LICENSE", "The Inter font"), ("LICENSE-lucide", "The Lucide icons")]:
        holders[Path("assets/fonts", file).read_text().strip()].append(work)
    print("Halation contains these crates. Their notices and licences follow the list.\n")
    for crate in crates():
        name, folder = f"{crate['name']} {crate['version']}", Path(crate["manifest_path"]).parent
        if not is_known(crate):
            sys.exit(f"{name} has a licence that is new here: {crate['license']}")
        authors = ", ".join(author.split(" <")[0] for author in crate["authors"])
        print("; ".join(filter(None, [name, crate["license"], authors, crate["repository"]])))
        for path in notices(folder):
            holders[path.read_text(errors="replace").strip()].append(name)
        if crate["name"] in WITH_SOURCE:
            shutil.copytree(folder, Path(sys.argv[1], crate["name"]))
    for text, names in holders.items():
        print(f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}")


if __name__ == "__main__":
    main()
