"""The pages in headless Chromium. With SCREENSHOTS=DIR, a picture of each is kept there."""

import itertools
import json
import os
import shutil
from pathlib import Path

from browser import BrowserTest
from scratch import Scratch
from selenium.webdriver.common.by import By

MARKUP = "</pre></script><img src=x onerror=alert(1)>" + "w" * 300
STRATEGY = """
if args.subject == "fail" { throw question; }
let said = find_times("hardest");
print(question);
final_answer(args.subject, said);
"""


def make_pages(scratch: Scratch) -> None:
    scratch.copy("formats/index-1.probe", "shapes.mp4.probe")
    for name in ["count", "subtitle", "slide-lua"]:
        scratch.copy(f"recordings/{name}.jsonl", f"{name}.jsonl")
    questions = [
        ("right", "colour", "What colour is the square?", "A"),
        ("wrong", "colour", MARKUP, "B"),
        ("failed", "speech", "Who painted it?", "fail"),
    ]
    common = {"video": "shapes.mp4", "options": ["blue", MARKUP], "answer": "A", "spans": [[3, 6.2]]}
    lines = [
        json.dumps(dict(zip(["id", "type", "question", "subject"], row, strict=True)) | common) for row in questions
    ]
    (scratch.path / "questions.jsonl").write_text("\n".join(lines))
    (scratch.path / "strategy.rhai").write_text(STRATEGY)
    scratch.probe("eval", "questions.jsonl", "--script", "strategy.rhai", "--out", "out")
    scratch.probe("report", "out", "-o", "pages/evaluation.html")
    scratch.probe("report", "count.jsonl", "-o", "pages/run.html")
    scratch.probe("report", "subtitle.jsonl", "count.jsonl", "slide-lua.jsonl", "-o", "pages/runs.html")
    scratch.probe("info", "shapes.mp4", "--html", "-o", "pages/storyboard.html")


class Pages(BrowserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        make_pages(cls.scratch)

    def test_every_page_fits_loads_its_pictures_and_follows_the_colour_scheme(self) -> None:
        pages = ["run", "runs", "evaluation", "storyboard"]
        for page, width, scheme in itertools.product(pages, [360, 1280], ["light", "dark"]):
            with self.subTest(page=page, width=width, scheme=scheme):
                self.open(page, width, scheme)
                self.value("document.querySelectorAll('.row').forEach(row => row.open = true)")
                self.value("[...document.images].forEach(image => image.loading = 'eager')")
                self.wait(lambda: self.value("[...document.images].every(image => image.naturalWidth == 320)"))
                self.assertEqual(self.value("document.documentElement.scrollWidth"), width)
                red = self.value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
                self.assertEqual(int(str(red)) < 128, scheme == "dark")
                self.assertEqual(self.complaints(), [])
                if folder := os.environ.get("SCREENSHOTS"):
                    self.resize(width, self.value("document.body.scrollHeight"))
                    self.browser.save_screenshot(Path(folder) / f"{page}-{width}-{scheme}.png")

    def test_the_views_switch(self) -> None:
        self.open("run")
        for view, expected in [("code", (3, 0)), ("calls", (0, 3)), ("both", (3, 3))]:
            self.shown(f"[data-show={view}]")[0].click()
            self.assertEqual((len(self.shown(".code-view")), len(self.shown(".calls-view"))), expected)

    def test_evidence_plays_from_its_start_to_its_end(self) -> None:
        self.open("run")
        self.shown(".evidence button")[1].click()
        video = "document.querySelector('video')"
        self.wait_for(lambda: self.value(f"{video}.paused && {video}.currentTime > 18.3"), True)
        self.assertAlmostEqual(float(str(self.value(f"{video}.played.start(0)"))), 15, delta=0.1)
        self.assertFalse(self.value(f"{video}.ended"))

    def test_a_page_that_has_moved_asks_for_the_video(self) -> None:
        (self.scratch.path / "pages/moved").mkdir()
        shutil.copy(self.scratch.path / "pages/run.html", self.scratch.path / "pages/moved")
        self.open("moved/run")
        self.shown(".evidence button")[1].click()
        self.wait(lambda: self.shown("#player input"))
        self.shown("#player input")[0].send_keys(str(self.scratch.path / "shapes.mp4"))
        self.wait_for(lambda: self.value("document.querySelector('video').currentTime >= 15"), True)
        self.assertEqual(self.shown("#player .notice"), [])

    def test_questions_are_filtered_and_markup_is_shown_as_text(self) -> None:
        def listed() -> list[str]:
            return [str(sign.get_attribute("aria-label")) for sign in self.browser.find_elements(*signs)]

        signs = (By.CSS_SELECTOR, ".row:not([hidden]) .sign")
        self.open("evaluation")
        self.assertEqual(listed(), ["right", "wrong", "failed"])
        self.shown("label:has([value=wrong])")[0].click()
        self.assertEqual(listed(), ["wrong", "failed"])
        self.shown("[data-filter=type][value=colour]")[0].click()
        self.assertEqual(listed(), ["wrong"])
        self.shown(".row > summary")[0].click()
        self.assertEqual(self.shown(".row .output")[0].text, MARKUP)

    def test_an_answer_comes_with_its_confidence_and_note_and_no_answer_with_its_reason(self) -> None:
        for name, answer in [("doubtful", '"yes", [[3, 6]], 0.4'), ("none", "(), [], 0.0")]:
            code = f"final_answer({answer}, {json.dumps(MARKUP)});"
            self.scratch.probe("run", "shapes.mp4", "-e", code, "--record", f"{name}.jsonl")
        self.scratch.probe("report", "doubtful.jsonl", "none.jsonl", "-o", "pages/notes.html")
        self.open("notes", 360)
        self.wait_for(lambda: [text[:26] for text in self.texts(".given")], ["yes", "not found: </pre></script>"])
        self.value("document.querySelectorAll('.row').forEach(row => row.open = true)")
        self.assertEqual(
            self.texts(".answer p"), ["yes", MARKUP, "This is doubtful. Confidence 0.40", "Not found", MARKUP]
        )
        self.assertEqual(self.value("document.documentElement.scrollWidth"), 360)

    def test_a_run_of_the_planner_shows_its_answer_its_evidence_and_its_script(self) -> None:
        def ask(question: str) -> dict[str, object]:
            said = self.scratch.probe("ask", "shapes.mp4", question, "--record", "planned.jsonl", "--json")
            self.scratch.probe("report", "planned.jsonl", "-o", "pages/planned.html")
            self.open("planned", 360)
            self.assertEqual(self.texts("h1"), [question])
            self.assertIn("final_answer(best.answer", self.texts(".source")[0])
            self.assertEqual(self.value("document.documentElement.scrollWidth"), 360)
            return dict(json.loads(said))

        found = ask('When does someone say "good night"?')
        self.assertEqual(self.texts(".value"), [found["answer"]])
        self.assertEqual(self.texts(".evidence figcaption"), ["Good night, everyone."])
        missing = ask('When does someone say "zeppelin"?')
        self.assertEqual(self.texts(".answer p"), ["Not found", missing["note"]])
        self.assertEqual(self.shown(".evidence"), [])
