"""Times probe on a video of yours: `make bench VIDEO=talk.mp4`. Run it on an idle machine.

Indexes go to a temporary folder. docs/performance.md explains the figures.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

STAGE = re.compile(r"stage (.+): ([\d.]+) s in (\d+)")
VLM_PROMPT = "What is the main colour of this picture?"
VLM_TOKENS = 8


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def run(*command: str | Path) -> Run:
    started = time.perf_counter()
    environment = os.environ | {"PROBE_STAGE_TIMES": "1"}
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment)
    assert child.stdout
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    if status != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{output}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, output)


def show(label: str, figure: str) -> None:
    print(f"{label:<44}{figure}", flush=True)


class Bench:
    def __init__(self, probe: Path, folder: Path) -> None:
        self.probe, self.folder = probe, folder

    def index(self, label: str, video: Path, quality: str = "normal", *flags: str) -> tuple[Path, Run]:
        index = self.folder / f"{video.name}.{quality}.probe"
        built = run(self.probe, "index", "--force", "--quality", quality, *flags, "-o", index, "--", video)
        duration = float(run(self.probe, "run", index, "-e", "print(get_video_info().duration);").output)
        show(label, f"{built.seconds:.1f} s, {duration / built.seconds:.0f} times real time")
        show("  peak memory", f"{built.peak_mb:.0f} MB")
        show("  index size", f"{index.stat().st_size / 1e6 / duration * 3600:.1f} MB an hour")
        show("  CPU time", f"{built.cpu_seconds:.1f} s")
        for stage, seconds, calls in STAGE.findall(built.output):
            show(f"  {stage}, summed over threads", f"{float(seconds):.2f} s in {calls} calls")
        return index, built

    def beside(self, earlier: Path, video: Path, rounds: int) -> None:
        """In turns, so that a busy moment of the machine falls on both."""
        runs: dict[Path, list[Run]] = {earlier: [], self.probe: []}
        for _ in range(rounds):
            for nth, (probe, done) in enumerate(runs.items()):
                done.append(run(probe, "index", "--force", "-o", self.folder / f"turn-{nth}.probe", "--", video))
        medians = [statistics.median(one.seconds for one in done) for done in runs.values()]
        for label, median, done in zip(["the earlier probe", "this one"], medians, runs.values(), strict=True):
            each = ", ".join(f"{one.seconds:.1f}" for one in done)
            show(f"index in turns: {label}", f"{median:.1f} s ({each}), {max(one.peak_mb for one in done):.0f} MB")
        show("  this one against the earlier", f"{medians[1] / medians[0]:.3f} times the time")

    def many_cues(self, small: Path) -> None:
        subtitles, index = self.folder / "many.srt", self.folder / "many.probe"
        line = "of a talk that goes on" + " and on" * 7
        subtitles.write_text("".join(f"00:00:01,000 --> 00:00:02,000\nline {nth} {line}\n\n" for nth in range(200_000)))
        run(self.probe, "index", small, "-o", index, "--subtitles", subtitles)
        seconds, peak_mb = self.script(index, "print(1);", 10), run(self.probe, "run", index, "-e", "print(1);").peak_mb
        show("a trivial script beside 200,000 cues", f"{1000 * seconds:.0f} ms, {peak_mb:.0f} MB")

    def script(self, index: Path, code: str, repeats: int) -> float:
        """The median time from start to exit, after one run that warms the disk cache."""
        times = [run(self.probe, "run", index, "-e", code).seconds for _ in range(repeats + 1)]
        return statistics.median(times[1:])

    def first_and_further(self, index: Path, step: str, further: int, repeats: int) -> tuple[float, float]:
        first, all_of_them = (self.script(index, f"for i in 0..{n} {{ {step} }}", repeats) for n in (1, 1 + further))
        return first, (all_of_them - first) / further

    def queries(self, index: Path) -> None:
        structure = self.script(index, "print(get_shots(0, 60).len() + find_times(`the`).len());", 20)
        show("structure and subtitles, start to exit", f"{1000 * structure:.0f} ms")
        first, further = self.first_and_further(index, "search_in_shots(`a photo of ${i} people`);", 10, 3)
        show("one search, start to exit", f"{first:.2f} s")
        show("each further search", f"{1000 * further:.0f} ms")

    def frame(self, small: Path) -> None:
        """On a small video, whose decoding takes next to no time."""
        few, many = (
            self.script(small, f"score_frames(get_frame_at(0), get_frames(0, 24, {count}));", 3) for count in (8, 72)
        )
        show("one embedded frame", f"{1000 * (many - few) / 64:.0f} ms")

    def vlm(self, index: Path) -> None:
        frame = "get_frames(0, get_video_info().duration, 5)[i]"
        step = f"vlm_query({json.dumps(VLM_PROMPT)}, {frame}, #{{max_tokens: {VLM_TOKENS}}});"
        first, further = self.first_and_further(index, step, 4, 2)
        show("one vlm_query, start to exit", f"{first:.2f} s")
        show("each further one, on a new frame", f"{further:.2f} s")

    def peers(self, index: Path) -> None:
        """PyTorch on the frames that `vlm` asks about."""
        times = run(
            self.probe, "run", index, "-e", "for f in get_frames(0, get_video_info().duration, 5) { print(f.time); }"
        )
        frames = [self.folder / f"{at}.png" for at in times.output.split()]
        for frame in frames:
            run(self.probe, "frame", index, frame.stem, "-o", frame)
        peers = run(sys.executable, Path(__file__).with_name("peers.py"), VLM_PROMPT, str(VLM_TOKENS), *frames)
        figures = json.loads(peers.output.splitlines()[-1])
        show("PyTorch: one frame", f"{1000 * figures['frame']:.0f} ms")
        show("transformers: one VLM query", f"{figures['vlm']:.2f} s")

    def repeated(self, video: Path, times: int) -> Path:
        longer = self.folder / f"{video.stem}-{times}-times{video.suffix}"
        run("ffmpeg", "-v", "error", "-stream_loop", str(times - 1), "-i", video, "-map", "0:v:0", "-c", "copy", longer)
        return longer

    def ten_hours(self) -> Path:
        """Two tiny pictures in turn, 5 s each: as many frames, shots and vectors as a film, but quick to index."""
        clip = self.folder / "slides.mp4"
        pictures = "smptebars=s=64x36:d=5[a];rgbtestsrc=s=64x36:d=5,format=yuv420p[b];[a][b]concat"
        run("ffmpeg", "-v", "error", "-filter_complex", pictures, clip)
        return self.index("index ten hours of slides", self.repeated(clip, 3600))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probe", type=Path)
    parser.add_argument("video")
    parser.add_argument("--qualities", default="normal,fast", help="which to index at [default: %(default)s]")
    parser.add_argument("--baseline", metavar="COMMAND", help="another indexer, to be run with the video's path")
    parser.add_argument("--earlier", type=Path, metavar="PROBE", help="another build, to index the video in turns with")
    for track in ("text", "objects"):
        parser.add_argument(f"--{track}", type=Path, metavar="VIDEO", help=f"also index this video --with {track}")
    parser.add_argument("--peers", action="store_true", help="time PyTorch too; needs torch, transformers and pillow")
    parser.add_argument(
        "--long", action="store_true", help="also the video ten times over, and ten hours; needs ffmpeg"
    )
    arguments = parser.parse_args()
    video = Path(arguments.video).resolve()
    if not video.is_file():
        parser.error("name a video file: make bench VIDEO=talk.mp4")

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.probe, Path(folder))
        # Any download happens here, and not in a timed run.
        warm_up = Path(__file__).parent.parent / "fixtures" / "one-shot.mp4"
        run(bench.probe, "index", warm_up, "-o", bench.folder / "warm-up.probe")

        qualities = arguments.qualities.split(",")
        index, built = [bench.index(f"index, {quality} quality", video, quality) for quality in qualities][0]
        if arguments.baseline:
            baseline = run(*shlex.split(arguments.baseline), video)
            show("baseline", f"{baseline.seconds:.1f} s, {baseline.peak_mb:.0f} MB")
            show("  its last line", baseline.output.strip().rpartition("\n")[2])
        if arguments.earlier:
            run(arguments.earlier, "index", warm_up, "-o", bench.folder / "earlier-warm-up.probe")
            bench.beside(arguments.earlier, video, 3)
        for track in ("text", "objects"):
            if other := getattr(arguments, track):
                run(bench.probe, "index", warm_up, "--with", track, "-o", bench.folder / f"{track}-warm-up.probe")
                bench.index(f"index with {track}", other, "normal", "--with", track)
        bench.many_cues(warm_up)
        bench.queries(index)
        bench.frame(bench.folder / "warm-up.probe")
        bench.vlm(index)
        if arguments.peers:
            bench.peers(index)
        if arguments.long:
            _, longer = bench.index("index, ten times as long", bench.repeated(video, 10), qualities[0])
            ratios = longer.seconds / built.seconds, longer.peak_mb / built.peak_mb
            show("  against the video itself", "{:.1f} times the time, {:.2f} times the memory".format(*ratios))
            bench.queries(bench.ten_hours())


if __name__ == "__main__":
    main()
