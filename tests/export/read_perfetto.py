"""Decodes a Perfetto trace with protoc, and lists what Perfetto would show, one sorted line each.

It fails wherever Perfetto's importer would drop, merge or mis-nest something in silence.
"""

import ast
import json
import pathlib
import subprocess
import sys
import zlib
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, list[Any]]
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def require(condition: object, rule: str) -> None:
    if not condition:
        sys.exit(f"broken rule: {rule}")


def protoc(mode: str, data: bytes) -> bytes:
    folder = pathlib.Path(__file__).parent
    command = ["protoc", f"--{mode}=Trace", f"-I{folder}", "perfetto.proto"]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def get(message: Message, name: str, default: Any = None) -> Any:
    value = message.get(name, [default])[0]
    return value.decode() if isinstance(value, bytes) else value


def decode(data: bytes, is_inner: bool = False) -> list[Message]:
    require(data[:1] == b"\n", "the first byte is 0x0A")
    text = protoc("decode", data)
    stack: list[Message] = [{}]
    for line in map(str.strip, text.decode().splitlines()):
        require(not line[0].isdigit(), "every field is in the schema")
        if line == "}":
            stack.pop()
        elif ": " in line:
            name, value = line.split(": ", 1)
            parsed = ast.literal_eval("b" + value) if value[0] == '"' else json.loads(value)
            stack[-1].setdefault(name, []).append(parsed)
        else:
            stack.append({})
            stack[-2].setdefault(line[:-2], []).append(stack[-1])
    # protoc reads a packed field too, but writes it back with a tag for each element.
    require(len(protoc("encode", text)) == len(data), "no field is packed")

    packets = []
    for packet in stack[0]["packet"]:
        for block in packet.get("compressed_packets", []):
            require(not is_inner, "compressed packets do not nest")
            require(len(block) < 512 * 1024, "a compressed block is under 512 kB")
            packets += decode(zlib.decompress(block), True)
        if "compressed_packets" not in packet:
            packets.append(packet)
    return packets


@dataclass
class Sequence:
    defaults: Message
    clock_ns: int | None = None
    tables: dict[tuple[str, int], Message] = field(default_factory=dict)
    places: dict[tuple[str, int, int], int] = field(default_factory=dict)

    def find(self, table: str, iid: int) -> Message:
        require((table, iid) in self.tables, f"an iid of {table} is defined before its use")
        return self.tables[table, iid]

    def text(self, table: str, iid: int) -> str:
        return str(get(self.find(table, iid), "text"))


class Importer:
    def __init__(self) -> None:
        self.sequences: dict[int, Sequence] = {}
        self.tracks: dict[int, Message] = {}
        self.owners: dict[tuple[int, ...], int] = {}
        self.edges: list[tuple[int, int, int, str]] = []
        self.lines: list[str] = []

    def add_packet(self, packet: Message) -> None:
        number, flags = get(packet, "sequence_id"), get(packet, "sequence_flags", 0)
        require(number, "every packet has a sequence")
        require((flags == 1) == (number not in self.sequences), "only a first packet has flag 1")
        require(flags in (1, 2), "later packets have flag 2")
        sequence = self.sequences.setdefault(number, Sequence(get(packet, "defaults", {})))

        for snapshot in packet.get("clock_snapshot", []):
            clocks = {get(clock, "clock_id"): clock for clock in snapshot["clocks"]}
            require(6 in clocks and get(clocks[64], "is_incremental"), "a snapshot has clock 6")
            sequence.clock_ns = get(clocks[6], "timestamp")
        for table, entries in get(packet, "interned_data", {}).items():
            for entry in entries:
                key = (table, get(entry, "iid"))
                require(key[1] and key not in sequence.tables, "an iid is above 0, defined once")
                sequence.tables[key] = entry

        time_ns = get(packet, "timestamp")
        if time_ns is not None and "clock_id" in sequence.defaults:
            require(sequence.clock_ns is not None, "a sequence's own clock has a snapshot")
            sequence.clock_ns = time_ns = sequence.clock_ns + time_ns
        if "track_descriptor" in packet:
            self.add_track(get(packet, "track_descriptor"))
        for kind in {"track_event", "perf_sample", "stack_sample"} & packet.keys():
            require(time_ns is not None and time_ns < 2**63, "every event has a time")
            add = self.add_event if kind == "track_event" else self.add_sample
            add(sequence, time_ns, get(packet, kind))

    def add_track(self, track: Message) -> None:
        uuid, parent = get(track, "uuid"), get(track, "parent_uuid")
        require(uuid, "a uuid is not 0")
        require(parent is None or parent in self.tracks, "a parent is described first")
        for kind, keys in (("process", ["pid"]), ("thread", ["pid", "tid"])):
            if kind in track:
                ids = tuple(get(get(track, kind), key, 0) for key in keys)
                require(min(ids) > 0, "pids and tids are given, and above 0")
                require(self.owners.setdefault(ids, uuid) == uuid, "an id has one uuid")
        if get(self.tracks.get(uuid, track), "name") != get(track, "name"):
            is_row = get(track, "name").endswith("Overlapping sections")
            require(is_row or get(track, "merging") == 2, "a renamed track is never merged")
        self.tracks[uuid] = track

    def add_event(self, sequence: Sequence, time_ns: int, event: Message) -> None:
        defaults = get(sequence.defaults, "track_event", {})
        uuid = get(event, "track_uuid", get(defaults, "track_uuid"))
        kind = get(event, "type")
        require(uuid in self.tracks, "a track is described before its events")
        require("thread" not in self.tracks[uuid], "a thread's own track, shown last, stays empty")
        require((kind == COUNTER) == ("counter" in self.tracks[uuid]), "values go to counters")
        require(kind != END or not {"name", "name_iid"} & event.keys(), "an end has no name")

        words = [json.dumps(name.decode()) for name in event.get("name", [])]
        words += [json.dumps(sequence.text("event_names", i)) for i in event.get("name_iid", [])]
        words += ["in " + sequence.text("categories", i) for i in event.get("category_iids", [])]
        for iid in event.get("location_iid", []):
            location = sequence.find("locations", iid)
            words.append(f"at {get(location, 'file')}:{get(location, 'line')}")
        for note in event.get("annotations", []):
            (key,) = note.keys() - {"name"}
            words.append(f"{get(note, 'name')}={json.dumps(get(note, key))}")
        words += map(str, event.get("counter_value", []) + event.get("double_counter_value", []))
        self.edges.append((time_ns, uuid, kind, "".join(" " + word for word in words)))

    def add_sample(self, sequence: Sequence, time_ns: int, sample: Message) -> None:
        task = get(sample, "task", sample)
        ids = (get(task, "pid"), get(task, "tid"))
        require(ids in self.owners, "a sample's thread is described")
        frames = []
        for iid in sequence.find("callstacks", get(sample, "callstack_iid"))["frame_iids"]:
            frame = sequence.find("frames", iid)
            name = sequence.text("function_names", get(frame, "function_name_iid"))
            require("mapping_iid" in frame, "a frame has a mapping")
            for part in sequence.find("mappings", get(frame, "mapping_iid"))["path_iids"]:
                sequence.find("mapping_paths", part)
            place = (name, get(frame, "mapping_iid"), get(frame, "address"))
            require(sequence.places.setdefault(place, iid) == iid, "lines differ in address")
            for path in frame.get("source_path_iid", []):
                name += f"@{sequence.text('source_paths', path)}:{get(frame, 'line')}"
            frames.append(name)
        weight = ""
        if "task" in sample:
            source = get(get(sequence.defaults, "stack_sample", {}), "source")
            require(source, "a weighted sample has a source")
            weight = f" {source}={get(sample, 'weight')}"
        else:
            require("count" in sample, "a plain sample gives its counter a value")
        self.lines.append(f"{ids[0]}/{ids[1]} sample {time_ns} {';'.join(frames)}{weight}")

    def path(self, uuid: int | None) -> str:
        if uuid is None:
            return ""
        track = self.tracks[uuid]
        if "process" in track:
            return str(get(get(track, "process"), "pid"))
        if "thread" in track:
            return "{}/{}".format(*(get(get(track, "thread"), key) for key in ("pid", "tid")))
        unit = "(bytes)" if get(get(track, "counter", {}), "unit") == 3 else ""
        title = get(track, "name")
        thread = get(self.tracks.get(get(track, "parent_uuid"), {}), "thread")
        if thread is not None:
            prefix = f"{get(thread, 'name', 'Thread')} {get(thread, 'tid')}"
            if title == prefix:
                return self.path(get(track, "parent_uuid"))
            require(title.startswith(prefix + " · "), "a title names its thread")
            title = title.removeprefix(prefix + " · ")
        return f"{self.path(get(track, 'parent_uuid'))}/{title}{unit}"

    def finish(self) -> list[str]:
        stacks: dict[int, list[tuple[int, str]]] = {}
        # Equal times keep the order of the file, and an end closes the innermost slice.
        for time_ns, uuid, kind, words in sorted(self.edges, key=lambda edge: edge[0]):
            stack = stacks.setdefault(uuid, [])
            if kind == BEGIN:
                require(len(stack) < 512, "slices nest at most 512 deep")
                stack.append((time_ns, words))
            elif kind == END:
                require(stack, "an end has a begin")
                start_ns, first = stack.pop()
                extent = f"{start_ns}-{time_ns} depth {len(stack)}"
                self.lines.append(f"{self.path(uuid)} slice {extent}{first}{words}")
            else:
                require(len(stack) < 512, "an instant counts as a level")
                name = "instant" if kind == INSTANT else "value"
                self.lines.append(f"{self.path(uuid)} {name} {time_ns}{words}")
        require(not any(stacks.values()), "a begin has an end")

        for uuid in self.owners.values():
            owner = get(self.tracks[uuid], "process") or get(self.tracks[uuid], "thread")
            self.lines.append(f"{self.path(uuid)} is {json.dumps(get(owner, 'name'))}")
        return sorted(self.lines)


def main() -> None:
    data = pathlib.Path(sys.argv[1]).read_bytes()
    importer = Importer()
    for packet in decode(protoc("encode", data) if sys.argv[1].endswith(".txt") else data):
        importer.add_packet(packet)
    print(*importer.finish(), sep="\n")


if __name__ == "__main__":
    main()
