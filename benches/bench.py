"""Times probe on a video of yours: `make bench VIDEO=talk.mp4`. Run it on an idle machine.

Indexes go to a temporary folder. docs/performance.md explains the figures.
"""

import argparse
import json
import shlex
import statistics
import tempfile
from functools import partial
from pathlib import Path

from timing import FIXTURES, Bench, Run, compare, run, show

import models

PARTS = ["index", "others", "scripts", "ask", "vlm", "objects", "text", "speech", "library", "long"]
# The one encoder that every release, and the usual baseline, has.
SHARED_ENCODER = "google/siglip-base-patch16-224"


def index(bench: Bench, build: Path, video: Path, name: str, *flags: str) -> tuple[Path, Run]:
    path = bench.folder / f"{video.name}.{name}.probe"
    return path, run(build, "index", "--force", "-o", path, *flags, "--", video)


def indexed(bench: Bench, video: Path, name: str = "probe") -> Path:
    path = bench.folder / f"{video.name}.{name}.probe"
    return path if path.exists() else index(bench, bench.builds()[name], video, name)[0]


def against_real_time(bench: Bench, video: Path) -> None:
    path, built = index(bench, bench.probe, video, "probe")
    duration = float(run(bench.probe, "run", path, "-e", "print(get_video_info().duration);").output)
    size = f"{built.peak_mb:.0f} MB; its index {path.stat().st_size / 1e6 / duration * 3600:.1f} MB an hour"
    show(f"indexing {video.name}", f"{built.seconds:.1f} s, {duration / built.seconds:.0f} times real time, {size}")


def indexing(bench: Bench, video: Path, baseline: str | None) -> None:
    def measure(quality: str, name: str, build: Path) -> float:
        return index(bench, build, video, name, "--quality", quality, "--encoder", SHARED_ENCODER)[1].seconds

    index(bench, bench.probe, FIXTURES / "slides.mp4", "warm-up", "--encoder", SHARED_ENCODER)
    others = {}
    if baseline:
        # Its own count leaves out its imports.
        others["baseline"] = [json.loads(run(*shlex.split(baseline), video).output.splitlines()[-1])["total_s"]]
    for quality in ["fast", "normal"]:
        compare(f"indexing at {quality}", bench.in_turns(partial(measure, quality)) | others)
    against_real_time(bench, video)


def scripts(bench: Bench, video: Path) -> None:
    def measure(code: str, repeats: int, name: str, build: Path) -> float:
        path = indexed(bench, video, name)
        return statistics.median(run(build, "run", path, "-e", code).seconds for _ in range(repeats))

    structure = "print(get_shots(0, 60).len() + find_times(`the`).len());"
    compare("a script that reads structure, start to exit", bench.in_turns(partial(measure, structure, 15)))
    floor = statistics.median(run(bench.probe, "--version").seconds for _ in range(15))
    show("  probe --version, which only loads FFmpeg", f"{floor:.3g} s")
    compare("a script with one search, start to exit", bench.in_turns(partial(measure, "search_in_shots(`a dog`);", 3)))


def asking(bench: Bench, video: Path, questions: Path) -> None:
    """Twenty questions, evenly through the file, each with no frame's features stored."""
    path, runs = indexed(bench, video), []
    rows = [json.loads(line) for line in questions.read_text().splitlines()]
    for row in [rows[0], *rows[:: max(1, len(rows) // 20)][:20]]:
        bench.forget_frames()
        options = [f"--option={option}" for option in row.get("options", [])]
        runs.append(run(bench.probe, "ask", path, row["question"], *options))
    times = [one.seconds for one in runs[1:]]
    figures = f"median {statistics.median(times):.1f} s, worst {max(times):.1f} s"
    show("ask with no LLM, start to exit", f"{figures}, peak {max(one.peak_mb for one in runs[1:]):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("probe", type=Path)
    add("video", type=Path)
    add("--only", default=",".join(PARTS[:-2]), help=f"some of {', '.join(PARTS)}, or all [default: %(default)s]")
    add("--rounds", type=int, default=2, help="how often each build takes its turn [default: %(default)s]")
    add("--earlier", type=Path, metavar="PROBE", help="another build, to take turns with")
    add("--peers", action="store_true", help="time the peers too; they need benches/requirements.txt")
    add("--baseline", metavar="COMMAND", help="another indexer: it is given the video, and prints JSON with `total_s`")
    add("--others", type=Path, nargs="+", default=[], metavar="VIDEO", help="more videos to index")
    add("--questions", type=Path, metavar="JSONL", help="questions about the video, as `probe eval` takes them")
    add("--text", type=Path, metavar="VIDEO", help="a video with text on screen")
    add("--speech", type=Path, metavar="SOUND", help="with what is said in a .txt file beside it [default: synthetic]")
    given = parser.parse_args()
    parts, video = PARTS if given.only == "all" else given.only.split(","), given.video.resolve()
    if not video.is_file() or not set(parts) <= set(PARTS):
        parser.error("name a video file, and only known parts: make bench VIDEO=talk.mp4")

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(given.probe.resolve(), given.earlier, Path(folder), given.rounds, given.peers)
        # Any download happens here, and not in a timed run.
        index(bench, bench.probe, FIXTURES / "slides.mp4", "warm-up")
        if "index" in parts:
            indexing(bench, video, given.baseline)
        for other in given.others if "others" in parts else []:
            against_real_time(bench, other)
        if "scripts" in parts:
            scripts(bench, video)
        if "vlm" in parts:
            models.vlm(bench, {name: indexed(bench, video, name) for name in bench.builds()})
        if "ask" in parts and given.questions:
            asking(bench, video, given.questions)
        if "objects" in parts:
            models.per_frame(bench, indexed(bench, video), "detect_objects", "objects", "PyTorch, f32")
        if "text" in parts and given.text:
            models.per_frame(bench, indexed(bench, given.text), "read_text", "text", "ONNX Runtime, f32")
        if "speech" in parts:
            models.speech(bench, given.speech)
        if "library" in parts or "long" in parts:
            import library

            if "library" in parts:
                library.served_libraries(bench)
            if "long" in parts:
                library.hundred_hours(bench)


if __name__ == "__main__":
    main()
