"""Each model's speed, beside the earlier build and a peer."""

import json
import re
import statistics
from functools import partial
from pathlib import Path

from synthetic_speech import synthesise
from timing import FIXTURES, Bench, compare, ffmpeg, run, show

VLM = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
# Both have long answers, so every build writes all the tokens that it may.
VLM_PROMPTS = ["Describe this picture in detail.", "What is going on here, and why?"]
VLM_TOKENS = 8
FRAMES = "get_frames(0, get_video_info().duration, 6)"


def saved_frames(bench: Bench, index: Path) -> list[Path]:
    times = run(bench.probe, "run", index, "-e", f"for frame in {FRAMES} {{ print(frame.time); }}").output.split()
    frames = [bench.folder / f"{index.name}-{time}.png" for time in times]
    for time, frame in zip(times, frames, strict=True):
        if not frame.exists():
            run(bench.probe, "frame", index, time, "-o", frame)
    return frames


def vlm(bench: Bench, indexes: dict[str, Path]) -> None:
    """probe's time includes decoding the frame, and the peer's reading it from a PNG."""
    asks = [f"vlm_query({json.dumps(prompt)}, frame, #{{max_tokens: {VLM_TOKENS}}});" for prompt in VLM_PROMPTS]
    second: dict[str, list[float]] = {name: [] for name in indexes}

    def new_frame(name: str, build: Path) -> float:
        code = f"for frame in {FRAMES} {{ {' '.join(asks)} }}"
        seconds = bench.calls(build, indexes[name], "vlm_query", code, "--vlm", VLM)
        second[name].append(statistics.median(seconds[3::2]))
        return statistics.median(seconds[2::2])

    first = bench.in_turns(new_frame)
    if bench.has_peers:
        peer = bench.peer("vlm", VLM, VLM_PROMPTS[0], str(VLM_TOKENS), *saved_frames(bench, indexes["probe"]))
        first["transformers, f32"] = [float(peer["seconds"])]
    compare(f"VLM: a new frame, {VLM_TOKENS} tokens", first)
    compare("VLM: a second question about it", second)
    show("  of the first's time", f"{statistics.median(second['probe']) / statistics.median(first['probe']):.2f}")


def per_frame(bench: Bench, index: Path, function: str, peer: str, peer_name: str) -> None:
    """The peer reads PNG files, so probe gets the same ones as a video. A real video adds the time to seek."""

    def seconds(index: Path) -> list[float]:
        return bench.calls(bench.probe, index, function, f"for frame in {FRAMES} {{ {function}(frame); }}")[1:]

    frames, pictures = saved_frames(bench, index), bench.folder / f"{function}.mov"
    pictures.with_suffix(".pngs").write_bytes(b"".join(frame.read_bytes() for frame in frames))
    ffmpeg("-f", "png_pipe", "-framerate", "1", "-i", pictures.with_suffix(".pngs"), "-c", "copy", pictures)
    run(bench.probe, "index", pictures)
    times = {"probe": seconds(pictures)}
    if bench.has_peers:
        times[peer_name] = [float(bench.peer(peer, *frames)["seconds"])]
    compare(f"{function}: a frame", times)
    show("  with a seek in the video", f"{statistics.median(seconds(index)):.3g} s")


def word_error_rate(said: str, heard: str) -> float:
    true, found = (re.findall(r"[\w']+", text.lower()) for text in (said, heard))
    row = list(range(len(found) + 1))
    for nth, word in enumerate(true, 1):
        above, row = row, [nth]
        for at, other in enumerate(found):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1] / len(true)


def speech(bench: Bench, recording: Path | None) -> None:
    """probe's time is the whole command's. A recording has what is said in a `.txt` file beside it."""
    sound = recording or bench.folder / "speech.wav"
    said = recording.with_suffix(".txt").read_text() if recording else synthesise(sound, 300)
    heard: dict[str, str] = {}

    def transcribe(model: str, name: str, build: Path) -> float:
        index = bench.folder / f"speech-{name}.probe"
        index.unlink(missing_ok=True)
        seconds = run(build, "index", sound, "-o", index, "--transcribe", "--transcriber", model).seconds
        heard[name] = run(build, "run", index, "-e", "for cue in subtitles { print(cue.text); }").output
        return seconds

    for model in ["openai/whisper-base", "openai/whisper-small"]:
        # Any download happens here.
        warm_up = ["-o", str(bench.folder / f"{Path(model).name}.probe"), "--transcribe", "--transcriber", model]
        run(bench.probe, "index", FIXTURES / "sound" / "quiet-speaker.flac", *warm_up)
        times = bench.in_turns(partial(transcribe, model))
        if bench.has_peers:
            peer, name = bench.peer("speech", model, sound), "faster-whisper, int8"
            times[name], heard[name] = [float(peer["seconds"])], peer["text"]
        compare(f"transcribing with {model}", times)
        show("  word error rates", "; ".join(f"{name} {word_error_rate(said, own):.1%}" for name, own in heard.items()))
