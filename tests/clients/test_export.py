"""Exports, read back by OpenTimelineIO, pysubs2 and FFmpeg."""

import json
import subprocess
import unittest
from collections.abc import Iterator
from html import unescape

import opentimelineio as otio
import pysubs2
from scratch import Scratch

COLOURS = {"red": 61, "blue": 47, "yellow": 83}
CUTS = [0, 61, 108, 191]
# The last crosses a minute, where labels are dropped.
RATES = {"24000/1001": "01:00:00:00", "25": "10:59:58:20", "30000/1001": "01:00:57;15"}
WORDS = ["=SUM(A1), she said", "Größe < 5 & 日本語\nsecond line", "last; #1"]


class Exports(unittest.TestCase):
    scratch: Scratch

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Scratch()
        cls.addClassCleanup(cls.scratch.folder.cleanup)
        for nth, (rate, timecode) in enumerate(RATES.items()):
            parts = [f"color={name}:160x90:r={rate},trim=end_frame={count}[{name}];" for name, count in COLOURS.items()]
            graph = "".join(parts) + f"[red][blue][yellow]concat=n=3,setpts=N/({rate})/TB"
            cls.run_tool("ffmpeg", "-filter_complex", graph, "-r", rate, "-timecode", timecode, f"take {nth}.mov")

    @classmethod
    def run_tool(cls, tool: str, *arguments: str) -> bytes:
        return subprocess.check_output([tool, "-v", "error", *arguments], cwd=cls.scratch.path)

    def export(self, video: str, track: str, name: str) -> str:
        self.scratch.probe("export", video, track, "-o", name)
        return str(self.scratch.path / name)

    def takes(self) -> Iterator[tuple[int, str, float, str]]:
        for nth, (fraction, timecode) in enumerate(RATES.items()):
            frames, _, seconds = fraction.partition("/")
            yield nth, f"take {nth}.mov", int(frames) / int(seconds or 1), timecode

    def test_an_editor_finds_the_same_frames(self) -> None:
        for nth, video, rate, timecode in self.takes():
            first = otio.opentime.from_timecode(timecode, rate).to_frames()
            expected = [(first + start, end - start) for start, end in zip(CUTS, CUTS[1:], strict=False)]
            for ending, options in [("otio", {}), ("edl", {"rate": rate})]:
                timeline = otio.adapters.read_from_file(self.export(video, "shots", f"{nth}.{ending}"), **options)
                clips = list(timeline.video_tracks()[0].find_clips())
                ranges = [clip.source_range for clip in clips]
                self.assertEqual([(own.start_time.to_frames(), own.duration.to_frames()) for own in ranges], expected)
                self.assertRegex(clips[0].media_reference.target_url, rf"take( |%20){nth}\.mov$")

    def test_ffmpeg_opens_each_shot_on_its_first_frame(self) -> None:
        for nth, video, _, _ in self.takes():
            colours = []
            for shot in pysubs2.load(self.export(video, "shots", f"{nth}.srt")):
                one_pixel = ["-frames:v", "1", "-s", "1x1", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
                pixel = self.run_tool("ffmpeg", "-ss", f"{shot.start}ms", "-i", video, *one_pixel)
                colours.append([level > 128 for level in pixel])
            self.assertEqual(colours, [[True, False, False], [False, False, True], [True, True, False]])

    def test_subtitles_keep_their_words_and_times(self) -> None:
        cues = [(500 + 1501 * nth, 1900 + 1501 * nth, text) for nth, text in enumerate(WORDS)]
        source = pysubs2.SSAFile()
        source.events = [pysubs2.SSAEvent(start, end, text.replace("\n", r"\N")) for start, end, text in cues]
        for nth, video, _, _ in self.takes():
            source.save(str(self.scratch.path / f"take {nth}.srt"))
            for ending in ["srt", "vtt"]:
                file = self.export(video, "subtitles", f"words-{nth}.{ending}")
                by_ffmpeg = pysubs2.SSAFile.from_string(self.run_tool("ffmpeg", "-i", file, "-f", "srt", "-").decode())
                # pysubs2 leaves WebVTT's character references as they are.
                for read, escapes in [(pysubs2.load(file), ending == "vtt"), (by_ffmpeg, False)]:
                    texts = [unescape(cue.plaintext) if escapes else cue.plaintext for cue in read]
                    self.assertEqual([(cue.start, cue.end) for cue in read], [cue[:2] for cue in cues])
                    self.assertEqual([text.replace("\r", "") for text in texts], WORDS)

    def test_ffmpeg_takes_the_chapters(self) -> None:
        rows = json.loads(self.scratch.probe("export", "shapes.mp4", "chapters", "--format", "json"))
        file = self.export("shapes.mp4", "chapters", "chapters.ffmetadata")
        self.run_tool("ffmpeg", "-i", "shapes.mp4", "-i", file, "-map_chapters", "1", "-c", "copy", "with.mkv")
        chapters = json.loads(self.run_tool("ffprobe", "-show_chapters", "-of", "json", "with.mkv"))["chapters"]
        read = [(float(own["start_time"]), own["tags"]["title"]) for own in chapters]
        self.assertEqual(read, [(row["start"], row["text"]) for row in rows])
        self.assertTrue(
            self.scratch.probe("export", "shapes.mp4", "chapters", "--format", "youtube").startswith("0:00 ")
        )
