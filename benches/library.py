"""Large libraries and long videos: real indexes whose vectors are replaced, as embedding would take days.

The layout that it edits is in docs/index-format.md. It needs NumPy.
"""

import json
import os
import re
import statistics
import struct
import subprocess
import time
import urllib.parse
import urllib.request
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from timing import FIXTURES, Bench, ffmpeg, run, show

# As many shots, and so vectors, as an edited film has.
SHOT_SECONDS = 3
THINGS = "a dog in the snow|a red car|someone cooking|the budget|a boat at sunset|children playing|a chart".split("|")
QUERIES = [f"{thing}{more}" for more in ["", " at night", " from above"] for thing in THINGS]
RANDOM = np.random.default_rng(1)

Entry = dict[str, Any]


class IndexFile:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.opening, count = data[:16], struct.unpack_from("<I", data, 12)[0]
        table = list(struct.iter_unpack("<4sIQQ", data[16 : 16 + 24 * count]))
        self.tags, self.sections = [row[0] for row in table], [data[at : at + size] for _, _, at, size in table]
        self.manifest = json.loads(self.sections[self.tags.index(b"MANI")])

    def track(self, name: str) -> Entry:
        tracks: list[Entry] = self.manifest["tracks"]
        return next(track for track in tracks if track["name"] == name)

    def vector_column(self, name: str) -> Entry:
        columns: list[Entry] = self.track(name)["columns"]
        return next(column for column in columns if column["name"] == "vector")

    def scatter(self, name: str, like: "IndexFile") -> None:
        """Gives a track random vectors around the first of `like`, about as far apart as those of real shots."""
        track, column, model = self.track(name), self.vector_column(name), like.vector_column(name)
        track["recipe"], column["width"] = like.track(name)["recipe"], model["width"]
        centre = np.frombuffer(like.sections[model["section"]], np.float16, model["width"]).astype(np.float32)
        noise = np.frombuffer(RANDOM.bytes(track["rows"] * len(centre)), np.int8).reshape(-1, len(centre))
        vectors = centre + noise * np.float32(0.9 / 74 / len(centre) ** 0.5)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self.sections[column["section"]] = vectors.astype(np.float16).tobytes()
        sums = [zlib.crc32(self.sections[own["section"]]) for own in track["columns"]]
        for other in self.manifest["tracks"]:
            if name in other.get("inputs", {}):
                other["inputs"][name] = zlib.crc32(struct.pack(f"<{len(sums)}I", *sums))

    def write(self, path: Path) -> None:
        self.sections[self.tags.index(b"MANI")] = json.dumps(self.manifest).encode()
        header = self.opening
        with path.open("wb") as file:
            file.seek(20 + 24 * len(self.tags))
            for tag, section in zip(self.tags, self.sections, strict=True):
                file.write(bytes(-file.tell() % 64))
                header += struct.pack("<4sIQQ", tag, zlib.crc32(section), file.tell(), len(section))
                file.write(section)
            file.seek(0)
            file.write(header + struct.pack("<I", zlib.crc32(header)))


def slides(bench: Bench, minutes: int, rate: int = 25) -> Path:
    """Two tiny pictures in turn."""
    clip, video = bench.folder / "two-shots.mp4", bench.folder / f"{minutes}-minutes.mp4"
    size = f"s=64x36:d={SHOT_SECONDS}:r={rate}"
    ffmpeg("-filter_complex", f"smptebars={size}[a];rgbtestsrc={size},format=yuv420p[b];[a][b]concat", clip)
    ffmpeg("-stream_loop", str(minutes * 30 // SHOT_SECONDS - 1), "-i", clip, "-c", "copy", video)
    return video


def with_speech(bench: Bench, minutes: int) -> Path:
    """An indexed video with a subtitle every six seconds."""
    video = slides(bench, minutes)
    words = re.findall(r"[a-z]+", (FIXTURES.parent / "README.md").read_text())
    stamps = [time.strftime("%H:%M:%S,000", time.gmtime(6 * nth)) for nth in range(minutes * 10 + 1)]
    cues = [f"{a} --> {b}\n{' '.join(RANDOM.choice(words, 12))}.\n\n" for a, b in zip(stamps, stamps[1:], strict=False)]
    video.with_suffix(".srt").write_text("".join(cues))
    run(bench.probe, "index", video, "--with", "passages")
    return video


def fill(folder: Path, video: Path, numbers: range) -> None:
    """The videos are hard links. Every index has vectors of its own."""
    index, real = IndexFile(Path(f"{video}.probe")), IndexFile(Path(f"{video}.probe"))
    for nth in numbers:
        copy = folder / f"{nth // 100}" / f"{nth}" / video.name
        copy.parent.mkdir(parents=True)
        for ending in [".mp4", ".srt"]:
            os.link(video.with_suffix(ending), copy.with_suffix(ending))
        for track in ["embeddings", "passages"]:
            index.scatter(track, real)
        index.write(Path(f"{copy}.probe"))


def search_the_page(bench: Bench, label: str, folder: Path, count: int) -> None:
    started = time.perf_counter()
    with subprocess.Popen([bench.probe, "serve", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        origin, client = server.stdout.readline().strip(), urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def search(query: str) -> float:
            began = time.perf_counter()
            assert b"card moment" in client.open(f"{origin}search?q={urllib.parse.quote(query)}").read()
            return time.perf_counter() - began

        try:
            while not (listing := json.load(client.open(f"{origin}api/videos")))["scanned"]:
                time.sleep(0.1)
            assert listing["ready"] == count, listing["videos"][0]
            search("anything")
            warming = time.perf_counter() - started
            time.sleep(3)
            times = [1000 * search(query) for query in QUERIES]
        finally:
            server.kill()
        peak_mb = os.wait4(server.pid, 0)[2].ru_maxrss * 1024 / 1e6
    show(label, f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms, peak {peak_mb:.0f} MB")
    show("  from the start to the first result", f"{warming:.1f} s")


def served_libraries(bench: Bench) -> None:
    hour, short = with_speech(bench, 60), with_speech(bench, 6)
    for video, name, counts in [(hour, "an hour", [0, 100, 1000]), (short, "six minutes", [0, 1000, 10_000])]:
        folder = bench.folder / f"library of {name}"
        for before, count in zip(counts, counts[1:], strict=False):
            fill(folder, video, range(before, count))
            search_the_page(bench, f"the page's search, {count:,} videos of {name}", folder, count)


def hundred_hours(bench: Bench) -> None:
    """It is read with a toy encoder. Then its shots are made all unlike, which is the most work for clustering."""
    video, small = slides(bench, 6000, rate=5), bench.folder / "small.probe"
    built = run(bench.probe, "index", video, "--encoder", FIXTURES / "encoders" / "siglip-other-size")
    show("100 hours in one file, but for the encoder", f"{built.seconds:.0f} s, {built.peak_mb:.0f} MB")
    run(bench.probe, "index", FIXTURES / "slides.mp4", "-o", small)
    index = IndexFile(Path(f"{video}.probe"))
    index.scatter("embeddings", IndexFile(small))
    index.write(Path(f"{video}.probe"))
    grouped = run(bench.probe, "index", video, "--drop", "scenes")
    show("  its scenes and clusters", f"{grouped.seconds:.0f} s, {grouped.peak_mb:.0f} MB")
    show("  which are", grouped.output.strip().rpartition(": ")[2])
    searched = run(bench.probe, "run", video, "-e", 'search_in_shots("a dog");')
    show("  a search, start to exit", f"{searched.seconds:.2f} s, {searched.peak_mb:.0f} MB")
