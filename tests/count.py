"""Counts the single tests in Meson's log, where each entry is a program that speaks TAP."""

import json
import re
import sys

RESULT = re.compile(r"^(ok|not ok)\b[ \d]*(.*?)(?:#\s*SKIP\S*\s*(.*))?$", re.MULTILINE | re.I)


def main(log_path: str) -> int:
    n_passed = 0
    failed: list[str] = []
    skipped: list[str] = []

    with open(log_path, encoding="utf-8") as log:
        programs = [json.loads(line) for line in log]
    for program in programs:
        n_failed_before = len(failed)
        results = list(RESULT.finditer(program["stdout"]))
        for result in results:
            verdict, name, reason = result.groups()
            if verdict != "ok":
                failed.append(name.strip())
            elif reason is not None:
                skipped.append(f"{name.strip()}: {reason}")
            else:
                n_passed += 1
        # A crash or a time-out may leave no "not ok" line, and a skipped program no line at all.
        if program["result"] not in ("OK", "SKIP") and len(failed) == n_failed_before:
            failed.append(f"{program['name']}: {program['result']}")
        elif program["result"] == "SKIP" and not results:
            skipped.append(f"{program['name']}: {program['stdout'].strip()}")

    for line in skipped:
        print("skipped", line)
    for line in failed:
        print("FAILED", line)
    print(f"{n_passed} passed, {len(failed)} failed, {len(skipped)} skipped")
    return 1 if failed or n_passed + len(skipped) == 0 else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
