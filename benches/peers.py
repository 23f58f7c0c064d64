"""Times another program's way to run one of probe's models. Imports, loading and a first input are not counted.

Each prints a line of JSON with its `seconds`.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

CORES = os.cpu_count() or 1


def median_seconds(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """The first input only warms up."""
    times = []
    for item in inputs:
        started = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def vlm(name: str, prompt: str, max_tokens: str, *frames: str) -> dict[str, object]:
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor

    # One picture of 512 pixels, not a grid of them, as probe sends it.
    processor = AutoProcessor.from_pretrained(name, do_image_splitting=False, size={"longest_edge": 512})
    model = AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32).eval()
    message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
    text = processor.apply_chat_template([message], add_generation_prompt=True)

    def ask(frame: str) -> None:
        inputs = processor(text=text, images=[Image.open(frame).convert("RGB")], return_tensors="pt")
        model.generate(**inputs, max_new_tokens=int(max_tokens), do_sample=False)

    with torch.inference_mode():
        return {"seconds": median_seconds(ask, frames)}


def objects(*frames: str) -> dict[str, object]:
    import torch
    from transformers import DetrForObjectDetection, DetrImageProcessor

    # The size at which `detect_objects` looks.
    name, size = "facebook/detr-resnet-50", {"shortest_edge": 672, "longest_edge": 1333}
    processor, model = DetrImageProcessor.from_pretrained(name, size=size), DetrForObjectDetection.from_pretrained(name)

    def detect(frame: str) -> None:
        model(**processor(images=Image.open(frame).convert("RGB"), return_tensors="pt"))

    with torch.inference_mode():
        return {"seconds": median_seconds(detect, frames)}


def text(*frames: str) -> dict[str, object]:
    """RapidOCR runs the same two networks on ONNX Runtime."""
    from rapidocr import RapidOCR

    reader = RapidOCR(params={"Global.use_cls": False, "EngineConfig.onnxruntime.intra_op_num_threads": CORES})
    return {"seconds": median_seconds(reader, frames)}


def speech(name: str, sound: str) -> dict[str, object]:
    """In int8, greedy, and in batches, which is its faster way."""
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    with tempfile.TemporaryDirectory() as folder:
        converter = TransformersConverter(name, copy_files=["tokenizer.json", "preprocessor_config.json"])
        converted = converter.convert(str(Path(folder) / "model"), quantization="int8")
        model = WhisperModel(converted, device="cpu", compute_type="int8", cpu_threads=CORES)
    started = time.perf_counter()
    segments, _ = BatchedInferencePipeline(model).transcribe(sound, beam_size=1, temperature=0)
    return {"text": " ".join(segment.text for segment in segments), "seconds": time.perf_counter() - started}


if __name__ == "__main__":
    peers: dict[str, Callable[..., object]] = {"vlm": vlm, "objects": objects, "text": text, "speech": speech}
    print(json.dumps(peers[sys.argv[1]](*sys.argv[2:])))
