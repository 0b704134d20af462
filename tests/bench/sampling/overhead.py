#!/usr/bin/python3
"""Medians of what recording costs: `overhead.py switches|overhead|locks BUILD [ROUNDS]`."""

import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile

SCALE = float(os.environ.get("CPROF_BENCH_SCALE", "1"))
HERE = pathlib.Path(__file__).resolve().parent


def scaled(count: int) -> int:
    return max(1, round(count * SCALE))


def real_programs() -> dict[str, str]:
    """Shell commands by the program that each needs."""
    return {
        "redis-server": "redis-server --port 0 --unixsocket s --save '' & "
        "until redis-cli -s s ping; do sleep 0.01; done; "
        f"redis-benchmark -s s -q -t set,get -n {scaled(100000)}; redis-cli -s s shutdown; wait",
        "sqlite3": "sqlite3 :memory: 'create table t as select value, value * 7919 % 10007 k "
        f"from generate_series(1, {scaled(2000000)}); create index i on t (k)'",
        "python3": f"/usr/bin/python3 '{HERE}/script.py' {scaled(50)}",
        "make": "make -B -j4 " + " ".join(f"unit{i}.o" for i in range(scaled(12))),
        "xz": f"seq {scaled(3000000)} | xz -T4 -1 --block-size=256KiB",
    }


def measure(script: str, recorders: list[list[str]], n_rounds: int) -> list[tuple[float, float]]:
    """The median wall and CPU time of the script alone under each recorder, which take turns."""
    timed = f"TIMEFORMAT='%3R %3U %3S'; {{ time {{ {script}; }} >/dev/null 2>&1; }} 2>times"
    runs: list[list[tuple[float, float]]] = [[] for _ in recorders]
    for _ in range(n_rounds):
        for recorder, times in zip(recorders, runs):
            subprocess.run([*recorder, "bash", "-c", timed], check=True, capture_output=True)
            wall, user, system = map(float, pathlib.Path("times").read_text().split())
            times.append((wall, user + system))
    return [
        (statistics.median(wall for wall, _ in times), statistics.median(cpu for _, cpu in times))
        for times in runs
    ]


def read_number(command: list[str]) -> float:
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def compare_locks(build: str, n_rounds: int) -> None:
    program = f"{build}/tests/bench/locks/bench-locks"
    plain = [f"{build}/cli/cprof", "record", "--"]
    hooked = [*plain[:-1], "--locks", "--"]
    for name in ["alone", "threaded"]:
        command = [program, name, str(scaled(5000000))]
        runs = [(read_number(command), read_number(hooked + command)) for _ in range(n_rounds)]
        bare = statistics.median(first for first, _ in runs)
        ours = statistics.median(second for _, second in runs)
        print(f"uncontended pair, {name}: {bare:.1f} ns bare; over bare {ours / bare:.2f}")

    scripts = {
        "pool": f"'{program}' pool {scaled(100000)}",
        "hot lock": f"'{program}' hot {scaled(4000000)}",
    }
    if shutil.which("redis-server") is not None:
        scripts["redis"] = real_programs()["redis-server"]
    for name, script in scripts.items():
        (without, _), (with_locks, _) = measure(script, [plain, hooked], n_rounds)
        print(f"{name}: {without:.2f} s recorded; with --locks {with_locks / without:.2f}")


def main(mode: str, build: str, n_rounds: int) -> None:
    cprof = [f"{build}/cli/cprof", "record", "--"]
    perf = ["perf", "record", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock", "-F", "1000"]
    refused = [f"{build}/tests/perf/workload", "refuse", "13", *cprof]
    if mode == "locks":
        compare_locks(build, n_rounds)
        return
    if mode == "switches":
        cpu = min(os.sched_getaffinity(0))
        script = f"taskset -c {cpu} '{build}/tests/sampling/switches' rally {scaled(100000)}"
        ours, theirs = measure(script, [cprof, [*perf, "--switch-events", "--"]], n_rounds)
        print(f"CPU time over that under perf, as uid {os.getuid()}: {ours[1] / theirs[1]:.2f}")
        return

    for i in range(scaled(12)):
        pathlib.Path(f"unit{i}.cc").write_text("#include <map>\nstd::map<int, int> m{{1, 2}};\n")
    for name, script in real_programs().items():
        if shutil.which(name) is None:
            print(f"{name} is not installed")
            continue
        walls = measure(script, [[], [*perf, "--"], cprof, refused], n_rounds)
        bare, under_perf, under_cprof, under_timers = (wall for wall, _ in walls)
        print(
            f"{name}: {bare:.2f} s bare; wall time over perf's {under_cprof / under_perf:.2f}, "
            f"over bare {under_cprof / bare:.2f}, with perf refused {under_timers / bare:.2f}",
            flush=True,
        )


if shutil.which("perf") is None:
    print("perf is not installed")
    sys.exit(77)
build_folder = os.path.abspath(sys.argv[2])
os.environ["LC_ALL"] = "C"
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    main(sys.argv[1], build_folder, int(sys.argv[3]) if len(sys.argv) > 3 else 9)
