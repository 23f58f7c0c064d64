"""Compares `probe index --transcribe` with `transformers` on the same Whisper model.

    python benches/speech.py                              # ten minutes of synthesised speech with pauses
    python benches/speech.py --media a.mp4 --truth a.vtt  # a recording with known subtitles

It needs ffmpeg, espeak-ng, and `pip install torch transformers jiwer`.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
import time
import wave
from dataclasses import dataclass
from pathlib import Path

import jiwer
import numpy as np

RATE = 16_000
VOICES = ["en-us", "en-gb", "en-us+f3", "en-us+m3"]
PAUSES = [0.4, 0.6, 0.8, 1.0, 1.0, 1.5, 2.0, 2.0, 3.0, 5.0]
LONG_PAUSE = 25.0

WHO = (
    "The teacher|My younger brother|Our new neighbor|The captain of the ship|A tired doctor|The old farmer|"
    "Her grandmother|The train driver|An engineer from the city|The owner of the restaurant|A police officer"
).split("|")
DID = (
    "carried a heavy box|painted the kitchen door|found a silver key|opened the window|wrote a long letter|"
    "bought some fresh bread|repaired the broken bicycle|took a photograph|answered every question|"
    "lost an important document|explained the whole problem|planted an apple tree|made a cup of coffee"
).split("|")
WHEN = (
    "before the rain started|early in the morning|while everyone was sleeping|after the meeting|"
    "on the way to the station|during the summer holiday|because nobody else would|behind the library|"
    "as soon as the music stopped|without saying a word|at the end of the afternoon"
).split("|")


@dataclass
class Cue:
    start: float
    end: float
    text: str


def decode(media: str, data: bytes | None = None) -> bytes:
    command = ["ffmpeg", "-v", "error", "-i", media, "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def synthesise(seconds: float, seed: int, noise: float) -> tuple[bytes, list[Cue]]:
    """Sentences in several voices, with a long pause after every twentieth, over a hiss."""
    choose = random.Random(seed).choice
    sound = bytearray(2 * 2 * RATE)
    truth: list[Cue] = []
    while len(sound) < 2 * RATE * seconds:
        text = f"{choose(WHO)} {choose(DID)} {choose(WHEN)}."
        command = ["espeak-ng", "-v", choose(VOICES), "-s", "155", "-z", "--stdout", text]
        start = len(sound) / 2 / RATE
        sound += decode("-", subprocess.run(command, capture_output=True, check=True).stdout)
        truth.append(Cue(start, len(sound) / 2 / RATE, text))
        sound += bytes(2 * int(RATE * (LONG_PAUSE if len(truth) % 20 == 0 else choose(PAUSES))))
    samples = np.frombuffer(sound, np.int16) * 0.7
    samples = samples + np.random.default_rng(seed).normal(0, noise * 32768, len(samples))
    return bytes(samples.clip(-32768, 32767).astype(np.int16).tobytes()), truth


def read_vtt(path: Path) -> list[Cue]:
    def seconds(clock: str) -> float:
        return sum(float(field) * 60.0**power for power, field in enumerate(reversed(clock.split(":"))))

    cues = re.findall(r"([\d:.]+) --> ([\d:.]+).*\n((?:.+\n?)+)", path.read_text())
    return [Cue(seconds(start), seconds(end), text) for start, end, text in cues]


def with_probe(binary: str, model: str, sound: bytes) -> tuple[list[Cue], float]:
    """The time is the whole command's, loading the model included."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/speech.wav"
        with wave.open(path, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(sound)
        start = time.perf_counter()
        subprocess.run([binary, "index", path, "--transcribe", "--transcriber", model], check=True)
        elapsed = time.perf_counter() - start
        printed = subprocess.check_output([binary, "run", path, "-e", "print(to_json(subtitles))"])
    return [Cue(**cue) for cue in json.loads(printed)], elapsed


def with_transformers(model: str, sound: bytes, batch: int) -> tuple[list[Cue], float]:
    """Greedy decoding with timestamps. The time leaves out importing and loading the model."""
    from transformers import pipeline

    recognise = pipeline("automatic-speech-recognition", model=model, device="cpu")
    chunking = {"chunk_length_s": 30, "batch_size": batch} if batch else {}
    samples = np.frombuffer(sound, np.int16).astype(np.float32) / 32768
    start = time.perf_counter()
    result = recognise(samples, return_timestamps=True, generate_kwargs={"num_beams": 1}, **chunking)
    elapsed = time.perf_counter() - start
    times = [(chunk["timestamp"][0] or 0.0, chunk["timestamp"][1], chunk["text"]) for chunk in result["chunks"]]
    return [Cue(begin, end or begin, text) for begin, end, text in times], elapsed


def words(cues: list[Cue]) -> list[tuple[str, Cue]]:
    return [(word, cue) for cue in cues for word in re.findall(r"[\w']+", cue.text.lower())]


def report(name: str, truth: list[Cue], cues: list[Cue], elapsed: float) -> None:
    """A true cue's start is compared with that of the cue in which its first recognised word stands."""
    said, heard = words(truth), words(cues)
    result = jiwer.process_words(" ".join(word for word, _ in said), " ".join(word for word, _ in heard))
    errors: dict[float, float] = {}
    for run in result.alignments[0]:
        if run.type == "equal":
            for (_, true), (_, found) in zip(
                said[run.ref_start_idx : run.ref_end_idx], heard[run.hyp_start_idx : run.hyp_end_idx], strict=True
            ):
                errors.setdefault(true.start, abs(found.start - true.start))
    ordered = sorted(errors.values()) or [float("nan")]
    invented = sum(all(cue.end <= true.start or true.end <= cue.start for true in truth) for cue in cues)
    print(
        f"{name}: word error rate {result.wer:.1%} of {len(said)} words; "
        f"{sum(error <= 1 for error in ordered)} of {len(truth)} starts within 1 s "
        f"(median {ordered[len(ordered) // 2]:.2f} s, worst {ordered[-1]:.2f} s); "
        f"{invented} cues in pauses; {elapsed:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--probe", default="target/release/probe")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--media", help="a recording to use in place of synthesised speech")
    parser.add_argument("--truth", type=Path, help="its subtitles, in WebVTT")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--noise", type=float, default=0.002, help="the hiss's level, of full scale")
    parser.add_argument("--batch", type=int, default=0, help="let transformers run chunks in batches of this size")
    parser.add_argument("--only", choices=["probe", "transformers"])
    args = parser.parse_args()
    if bool(args.media) != bool(args.truth):
        parser.error("--media and --truth go together")
    if args.media:
        sound, truth = decode(args.media), read_vtt(args.truth)
    else:
        sound, truth = synthesise(args.seconds, args.seed, args.noise)
    if args.only != "transformers":
        report("probe", truth, *with_probe(args.probe, args.model, sound))
    if args.only != "probe":
        report("transformers", truth, *with_transformers(args.model, sound, args.batch))


if __name__ == "__main__":
    main()
