"""The pages of `probe serve`."""

import json
import subprocess
from pathlib import Path

import opentimelineio as otio
from browser import BrowserTest
from scratch import PROBE
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

MARKUP = "<img src=x onerror=alert(1)>"
ODD_NAME = f"{MARKUP} #1 & 50%+.mp4"
# Formats that no browser plays, with the flags that make them.
UNPLAYABLE = {"a.avi": "-c:v mpeg4 -q:v 4 -c:a mp3", "b.ts": "-c:v mpeg2video -q:v 4 -c:a ac3", "c.mov": "-c:v prores"}
# The colour of the top left corner of what the player shows.
CORNER = """(() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.drawImage(document.querySelector("video"), 4, 4, 8, 8, 0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3).map((level) => level > 128);
})()"""
YELLOW, BLACK = [True, True, False], [False, False, False]


class Served(BrowserTest):
    origin: str

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        scratch = cls.scratch
        for folder in ["videos/art", "videos/old", "videos/empty", "saved"]:
            (scratch.path / folder).mkdir(parents=True)
        scratch.copy("shapes.mp4", "videos/art/shapes.mp4")
        scratch.copy("shapes.srt", "videos/art/shapes.srt")
        scratch.copy("one-shot.mp4", f"videos/{ODD_NAME}")
        (scratch.path / "videos" / ODD_NAME).with_suffix(".vtt").write_text(
            "WEBVTT\n\n00:01.000 --> 00:03.000\nkickoff &lt;img src=x onerror=alert(1)&gt;\n"
        )
        (scratch.path / "videos/broken.mp4").write_text("no video")
        for name, flags in UNPLAYABLE.items():
            inputs = "-v error -ss 3 -t 6 -i shapes.mp4 -f lavfi -i sine=d=6 -s 320x180"
            subprocess.run(
                ["ffmpeg", *inputs.split(), *flags.split(), f"videos/old/{name}"], cwd=scratch.path, check=True
            )
        command = [PROBE, "serve", "videos", "--port", "0"]
        server = subprocess.Popen(command, cwd=scratch.path, env=scratch.environment, stdout=subprocess.PIPE, text=True)
        cls.enterClassContext(server)
        cls.addClassCleanup(server.kill)
        assert server.stdout
        cls.origin = server.stdout.readline().strip().rstrip("/")
        saving = {"behavior": "allow", "downloadPath": str(scratch.path / "saved")}
        cls.browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)

    def setUp(self) -> None:
        self.visit("/")
        # The page keeps itself current.
        self.wait(lambda: self.value("document.querySelectorAll('[data-state=ready]').length") == 5, 900)
        self.value("localStorage.clear()")
        self.complaints()

    def visit(self, path: str, width: int = 1280) -> None:
        self.resize(width, 900)
        self.browser.get(self.origin + path)

    def click(self, selector: str, text: str = "") -> None:
        self.wait(lambda: [own for own in self.shown(selector) if text in own.text])
        next(own for own in self.shown(selector) if text in own.text).click()

    def press(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()

    def text(self, selector: str) -> str:
        return str(self.value(f"document.querySelector({json.dumps(selector)})?.textContent") or "")

    def played(self) -> float:
        return float(str(self.value("document.querySelector('video').currentTime")))

    def saved(self, pattern: str) -> Path:
        self.wait(lambda: list((self.scratch.path / "saved").glob(pattern)))
        return next((self.scratch.path / "saved").glob(pattern))

    def test_a_moment_is_found_played_asked_about_and_taken_to_an_editor(self) -> None:
        self.visit("/?folder=art")
        self.press("/", "a green triangle", Keys.ENTER)
        self.wait(lambda: "Seen at" in self.text("#good .why"))
        self.wait(lambda: self.value("document.querySelector('#good img').naturalWidth"))
        self.click("#good .still")
        self.wait(lambda: self.played() > 6.5)
        self.press("p", Keys.ESCAPE)
        self.click("#good .actions a", "Ask")
        self.wait(lambda: self.value("document.activeElement.name") == "question")
        self.press("What colour is the triangle?", Keys.ENTER)
        self.wait(lambda: self.text(".answer .value"), 900)
        self.assertIn("green", self.text(".answer .value").lower())
        self.assertIn("final_answer", self.text(".code-view"))
        self.click(".evidence .still")
        self.wait(lambda: 6.2 <= self.played() <= 9)

        self.click("#to-picks")
        self.click("a", "OpenTimelineIO")
        [clip] = otio.adapters.read_from_file(str(self.saved("picks.otio"))).find_clips()
        self.assertEqual((clip.source_range.start_time.value, clip.source_range.duration.value), (155, 70))
        self.click("#save-clips")
        self.assertEqual(self.saved("*.mp4").name, "01-shapes-0m06s-0m09s.mp4")
        self.assertEqual(self.complaints(), [])

    def test_formats_that_a_browser_cannot_play_play_from_the_chosen_moment(self) -> None:
        for name in UNPLAYABLE:
            with self.subTest(name):
                self.visit(f"/video?video=old/{name}&start=5&end=5.5")
                self.wait(lambda: self.played() >= 5)
                self.wait_for(lambda: self.value(CORNER), BLACK)
                self.visit(f"/video?video=old/{name}&start=2.5&end=5")
                self.wait_for(lambda: self.value(CORNER), YELLOW)
                # It plays across the seam of two pieces.
                self.click("#marked")
                self.wait(lambda: self.played() > 4.8)
        self.assertEqual(self.complaints(), [])

    def test_the_transcript_follows_playback_and_marks_are_in_the_address(self) -> None:
        self.visit("/video?video=art/shapes.mp4")
        self.assertIn("Subtitles", self.texts(".labels span"))
        self.click("#transcript .line", "the hardest")
        self.wait(lambda: "to paint" in self.text("#transcript .now"))
        self.press("k", "o")
        self.assertRegex(self.browser.current_url, r"&start=[\d.]+&end=[\d.]+$")
        self.click("#exports summary")
        self.click("#exports a", "vtt")
        self.assertIn("Good night", self.saved("shapes-subtitles.vtt").read_text())

    def test_an_earlier_list_of_picks_loses_no_later_pick(self) -> None:
        self.visit("/search?q=a+circle")
        first, second = self.shown(".pick")[:2]
        first.click()
        earlier = self.shown("#to-picks")[0].get_attribute("href") or ""
        second.click()
        self.browser.get(earlier)
        self.assertIn("picked more since", self.texts("#earlier")[0])
        self.click("[data-edit=later]")
        self.wait(lambda: self.value("document.querySelectorAll('#picks .moment').length") == 2)

    def test_filters_and_examples_narrow_a_search(self) -> None:
        self.visit("/search?q=money")
        self.click(".switch a", "Said")
        self.wait(lambda: "by=subtitles" in self.browser.current_url)
        self.assertIn("Now for the money", self.text("#good q"))
        self.browser.find_element(By.CSS_SELECTOR, "select").send_keys("old")
        self.wait(lambda: "Nothing matches" in self.text(".empty"))

        self.scratch.copy("reference/circle-512.png", "circle.png")
        self.visit("/")
        self.browser.find_element(By.ID, "example").send_keys(str(self.scratch.path / "circle.png"))
        self.wait(lambda: self.text("#good .name") == "art/shapes.mp4")
        self.click("#good a", "More like this")
        self.wait(lambda: self.text("h1").startswith("Like art/shapes.mp4 at"))

    def test_names_stay_text_and_every_page_fits_a_phone(self) -> None:
        self.assertIn("not a video", self.text("[data-state=failed] .reason"))
        self.click(".moment a", MARKUP)
        self.wait(lambda: self.text("h1") == ODD_NAME)
        self.assertIn(MARKUP, self.text("#transcript"))
        self.wait(lambda: self.value("document.querySelector('video').readyState >= 2"))
        pages = {
            self.browser.current_url.removeprefix(self.origin): "Mark in",
            "/search?q=kickoff": MARKUP,
            "/": "broken.mp4",
            "/?folder=empty": "no videos here yet",
            "/picks": "Nothing is picked yet",
            "/video?video=gone.mp4": "moved or deleted",
        }
        for path, phrase in pages.items():
            self.visit(path, 360)
            self.assertIn(phrase, self.text("main"))
            self.assertEqual(self.value("document.documentElement.scrollWidth"), 360, path)
            self.assertEqual(self.value("document.querySelectorAll('[onerror]').length"), 0)
