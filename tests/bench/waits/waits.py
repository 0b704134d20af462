#!/usr/bin/python3
"""How true and how cheap wait stacks are: `waits.py shares|idle|whole BUILD [ROUNDS]`."""

import json
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

SCALE = float(os.environ.get("CPROF_BENCH_SCALE", "1"))
BUILD = os.path.abspath(sys.argv[2])
N_ROUNDS = int(sys.argv[3]) if len(sys.argv) > 3 else 5
CPROF = f"{BUILD}/cli/cprof"
WORKLOAD = f"{BUILD}/tests/waits/plain"
ORDINARY = [f"{BUILD}/tests/sampling/workload", "ordinary", "8192"]
RECORDERS = {
    "perf": [*ORDINARY, CPROF, "record", "--"],
    "perf refused": [
        *ORDINARY, f"{BUILD}/tests/perf/workload", "refuse", "13", CPROF, "record", "--"
    ],
}
REAL_PROGRAMS = {
    "sqlite3": "rm -f test.db; { echo 'create table t (a);'; "
    "seq 300 | sed 's/.*/insert into t values (&);/'; } | sqlite3 test.db",
    "redis-server": "redis-server --port 0 --unixsocket s --save '' & "
    "until redis-cli -s s ping; do sleep 0.01; done; "
    "redis-benchmark -s s -c 1 -q -t set -n 10000; redis-cli -s s shutdown; wait",
    "python3": "/usr/bin/python3 -c 'import concurrent.futures as f, time\n"
    "list(f.ThreadPoolExecutor(4).map(time.sleep, [0.002] * 1000))'",
    "node": "node -e 'let n = 200; (function f() { require(`fs`).readFile(`/etc/passwd`, "
    "() => n-- && setTimeout(f, 2)) })()'",
    "perl": "perl -e 'select undef, undef, undef, 0.002 for 1..200'",
    "xz": "seq 3000000 | xz -T4 -1 --block-size=256KiB",
}


def run(*words: str) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def report() -> Any:
    return json.loads(run(CPROF, "report", "--json", "trace.cprof"))


def judge(what: str, value: float, target: float, is_met: bool) -> None:
    print(f"{what}: {value:.1f} (target {target:g}: {'met' if is_met else 'MISSED'})", flush=True)


def worst_share_error(recorder: list[str]) -> float:
    """In points, between the report and the workload's own clocks."""
    lines = run(*recorder, WORKLOAD, "mix", str(round(3000 * SCALE))).splitlines()
    own = {name: float(ns) for name, ns in map(str.split, lines)}
    waits = report()["waits"]
    found = {name: sum(w["blocked_ns"] for w in waits if w["function"] == name) for name in own}
    return float(max(100 * abs(found[name] - own[name]) / sum(own.values()) for name in own))


def cpu_s(pid: int) -> float:
    threads = pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def idle_cpu_percent(recorder: list[str]) -> float:
    """From when all threads have started. The wrappers exec, so the process is the collector."""
    words = [*recorder, WORKLOAD, "idle", "2000", "0"]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as collector:
        assert collector.stdout is not None
        collector.stdout.readline()
        start_s, start_cpu_s = time.monotonic(), cpu_s(collector.pid)
        time.sleep(5 * SCALE)
        return 100 * (cpu_s(collector.pid) - start_cpu_s) / (time.monotonic() - start_s)


def whole_percent(recorder: list[str], script: str) -> float:
    run(*recorder, "bash", "-c", f"{{ {script}; }} >/dev/null")
    event = next(event for event in report()["samples"] if event["event"] == "off-cpu")
    return float(100 - 100 * event["truncated"] / event["count"])


def main(mode: str) -> None:
    for method, recorder in RECORDERS.items():
        if mode == "shares":
            points = statistics.median(worst_share_error(recorder) for _ in range(N_ROUNDS))
            judge(f"{method}: worst place's error in points", points, 5, points <= 5)
        elif mode == "idle":
            percent = statistics.median(idle_cpu_percent(recorder) for _ in range(N_ROUNDS))
            judge(f"{method}: % of a core with 2,000 idle threads", percent, 5, percent < 5)
        for name, script in REAL_PROGRAMS.items():
            if mode == "whole" and shutil.which(name) is not None:
                percents = [whole_percent(recorder, script) for _ in range(N_ROUNDS)]
                percent = statistics.median(percents)
                judge(f"{method}: % of whole wait stacks in {name}", percent, 99, percent >= 99)


with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
    os.chdir(scratch)
    main(sys.argv[1])
