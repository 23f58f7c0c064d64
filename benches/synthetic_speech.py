"""Sentences in several synthetic voices, for a machine that has no recording with a transcript. It needs espeak-ng."""

import random
import subprocess
import wave
from pathlib import Path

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


def synthesise(path: Path, seconds: float) -> str:
    """Writes a WAV file, with a long pause after every twentieth sentence. Gives what is said."""
    choose = random.Random(1).choice
    sound = bytearray(2 * 2 * RATE)
    said: list[str] = []
    while len(sound) < 2 * RATE * seconds:
        said.append(f"{choose(WHO)} {choose(DID)} {choose(WHEN)}.")
        spoken = subprocess.check_output(["espeak-ng", "-v", choose(VOICES), "-s", "155", "-z", "--stdout", said[-1]])
        resample = ["ffmpeg", "-v", "error", "-i", "-", "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
        sound += subprocess.check_output(resample, input=spoken)
        sound += bytes(2 * int(RATE * (LONG_PAUSE if len(said) % 20 == 0 else choose(PAUSES))))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(sound)
    return " ".join(said)
