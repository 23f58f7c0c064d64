"""Running commands and timing them."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: str


def run(*command: str | Path) -> Run:
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert child.stdout
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    if status != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{output}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, peak_bytes / 1e6, output)


def ffmpeg(*arguments: str | Path) -> None:
    run("ffmpeg", "-v", "error", "-nostdin", "-y", *arguments)


def show(label: str, figure: str) -> None:
    print(f"{label:<52}{figure}", flush=True)


@dataclass
class Bench:
    probe: Path
    earlier: Path | None
    folder: Path
    rounds: int
    has_peers: bool

    def __post_init__(self) -> None:
        # probe's own cache starts empty, and the models stay where they are.
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
        os.environ |= {"XDG_CACHE_HOME": str(self.folder / "cache"), "XDG_STATE_HOME": str(self.folder / "state")}

    def forget_frames(self) -> None:
        """Makes every frame a new one to the models."""
        for name in ["features", "frames"]:
            shutil.rmtree(self.folder / "cache" / "probe" / name, ignore_errors=True)

    def builds(self) -> dict[str, Path]:
        return ({"earlier": self.earlier} if self.earlier else {}) | {"probe": self.probe}

    def in_turns(self, measure: Callable[[str, Path], float]) -> dict[str, list[float]]:
        """Each build's seconds. A busy moment of the machine falls on both."""
        times: dict[str, list[float]] = {name: [] for name in self.builds()}
        for _ in range(self.rounds):
            for name, build in self.builds().items():
                times[name].append(measure(name, build))
        return times

    def calls(self, build: Path, index: Path, function: str, code: str, *flags: str) -> list[float]:
        """The seconds of each call that the script makes to a function."""
        recording = self.folder / "calls.jsonl"
        recording.unlink(missing_ok=True)
        self.forget_frames()
        run(build, "run", index, "-e", code, "--record", recording, *flags)
        entries = [json.loads(line) for line in recording.read_text().splitlines()]
        return [entry["seconds"] for entry in entries if entry["type"] == "call" and entry["name"] == function]

    def peer(self, *arguments: str | Path) -> dict[str, str]:
        output = run(sys.executable, Path(__file__).with_name("peers.py"), *arguments).output
        return dict(json.loads(next(line for line in reversed(output.splitlines()) if line.startswith("{"))))


def compare(label: str, times: dict[str, list[float]]) -> None:
    """Shows probe's median time, and how many times as fast it is as each of the others."""
    own = statistics.median(times["probe"])
    for name in sorted(times, key=lambda name: name != "probe"):
        median, each = statistics.median(times[name]), " ".join(f"{one:.3g}" for one in times[name][:8])
        if name == "probe":
            show(label, f"{median:.3g} s ({each})")
        else:
            show(f"  {name}", f"{median:.3g} s ({each}); probe is {median / own:.2f} times as fast")
