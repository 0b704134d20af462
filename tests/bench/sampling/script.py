"""Ordinary work for the interpreter: parses, compares and stores modules of its own library."""

import ast
import difflib
import hashlib
import json
import pathlib
import re
import sqlite3
import sys
import zlib


def main(n_files: int) -> None:
    database = sqlite3.connect(":memory:")
    database.execute("create table words (word text, digest text)")
    paths = sorted(pathlib.Path(ast.__file__).parent.glob("*.py"))
    for number in range(n_files):
        text = paths[number % len(paths)].read_text(encoding="utf-8")
        again = ast.unparse(ast.parse(text))
        changes = list(difflib.unified_diff(text.splitlines(), again.splitlines()))
        digest = hashlib.sha256(zlib.compress(json.dumps(changes).encode())).hexdigest()
        words = sorted(set(re.findall(r"\w+", text)))
        database.executemany("insert into words values (?, ?)", [(word, digest) for word in words])
    print(database.execute("select count(distinct word) from words").fetchone())


main(int(sys.argv[1]))
