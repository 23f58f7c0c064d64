"""Times SigLIP and SmolVLM in PyTorch, in floats, with the models already loaded and warm.

Usage: peers.py PROMPT MAX_TOKENS PICTURE...   The last line printed is JSON, in seconds.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, SiglipVisionModel

ENCODER = "google/siglip2-base-patch16-224"
VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
BATCH = 8


def median_seconds(work: Callable[[Any], object], inputs: list[Any]) -> float:
    """The first input only warms up."""
    times = []
    for item in inputs:
        started = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def frame_seconds() -> float:
    tower = SiglipVisionModel.from_pretrained(ENCODER).eval()
    return median_seconds(tower, [torch.rand(BATCH, 3, 224, 224)] * 4) / BATCH


def vlm_seconds(prompt: str, max_tokens: int, pictures: list[Any]) -> float:
    # One picture of 512 pixels, not a grid of them, as probe sends it.
    processor = AutoProcessor.from_pretrained(VLM, do_image_splitting=False, size={"longest_edge": 512})
    model = AutoModelForImageTextToText.from_pretrained(VLM, dtype=torch.float32).eval()
    message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
    text = processor.apply_chat_template([message], add_generation_prompt=True)

    def ask(picture: Image.Image) -> None:
        inputs = processor(text=text, images=[picture], return_tensors="pt")
        model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)

    return median_seconds(ask, pictures)


if __name__ == "__main__":
    with torch.inference_mode():
        frames = [Image.open(path).convert("RGB") for path in sys.argv[3:]]
        print(json.dumps({"frame": frame_seconds(), "vlm": vlm_seconds(sys.argv[1], int(sys.argv[2]), frames)}))
