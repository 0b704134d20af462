"""Runs a test program that speaks TAP, so that one failure hides no other test.

A failed assertion or a crash ends a GLib test program, and a hang stalls it. The test that was
running is then reported as failed, and the program is started again without those that are done.
"""

import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import time

PATIENCE_S = float(os.environ.get("CPROF_TEST_PATIENCE", "300"))
POLL_S = 0.5
RESULT = re.compile(r"^(ok|not ok) \d+ (.*)$")
PROGRESS = re.compile(rb"^ *(not )?ok \d", re.MULTILINE)
SEED = re.compile(r"^# random seed: (\w+)$", re.MULTILINE)
LISTED_TEST = re.compile(r"^(?:# )?(/\S+)$", re.MULTILINE)


def run(command: list[str]) -> tuple[str, str | None]:
    """Returns the program's output, and how it ended if that was badly."""
    # A file, since children of a crashed test would hold a pipe open.
    with tempfile.TemporaryFile() as file:
        process = subprocess.Popen(command, stdout=file, start_new_session=True)
        output = b""
        n_results = 0
        deadline = time.monotonic() + PATIENCE_S
        has_ended = False
        try:
            ending = os.pidfd_open(process.pid)
            while not has_ended and time.monotonic() < deadline:
                has_ended = bool(select.select([ending], [], [], POLL_S)[0])
                output = os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)
                if len(PROGRESS.findall(output)) > n_results:
                    n_results = len(PROGRESS.findall(output))
                    deadline = time.monotonic() + PATIENCE_S
            os.close(ending)
        finally:
            # The program is not reaped yet, so its group's number cannot be anyone else's.
            os.killpg(process.pid, signal.SIGKILL)
        status = process.wait()

    text = output.decode(errors="replace")
    if not has_ended:
        return text, f"no result in {PATIENCE_S:g} s"
    if status < 0:
        return text, signal.strsignal(-status)
    return text, f"exit status {status}" if status != 0 else None


def main(command: list[str]) -> int:
    done: list[str] = []
    has_failed = False
    tests = None

    while True:
        output, trouble = run(command + [word for test in done for word in ("-s", test)])
        seed = SEED.search(output)
        if seed is None and not done:
            # Only GLib's programs can leave tests out.
            print(output, end="")
            if trouble is not None:
                print(f"{command[0]}: {trouble}", file=sys.stderr)
            return int(trouble is not None)

        has_reported_failure = False
        for line in output.splitlines():
            result = RESULT.match(line)
            if result is None:
                if not re.match(r"1\.\.\d+|TAP version ", line):
                    print(line if line.startswith("#") else f"# {line}")
            elif (test := result[2].split(" ")[0]) not in done:
                done.append(test)
                has_reported_failure |= result[1] != "ok"
                print(f"{result[1]} {len(done)} {result[2]}")
        if trouble is None:
            break

        has_failed = True
        if tests is None:
            tests = LISTED_TEST.findall(run(command + ["-l"])[0])
        left = [test for test in tests if test not in done]
        if not has_reported_failure:
            # With no test left, the fault came at exit, as a report of leaks does.
            done.append(left.pop(0) if left else os.path.basename(command[0]))
            print(f"not ok {len(done)} {done[-1]} ({trouble})", flush=True)
        if not left:
            break

    print(f"1..{len(done)}")
    return int(has_failed)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    sys.exit(main(sys.argv[1:]))
