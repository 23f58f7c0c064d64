"""Finding one's way in the page of an evaluation: links, the history, answers and their video."""

import json
import shutil

from browser import BrowserTest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

ODD_ID = '<b id="x">&run=1 #%+é'
MARKUP = "<img src=x onerror=alert(1)>"
IDS = [f"q{number}" for number in range(39)] + [ODD_ID]
STRATEGY = """
for line in 0..20 { print(line); search_subtitles("the"); }
final_answer([[3, 6.2], [15, 18.4]], [[9, 12]]);
"""
OPEN_RUNS = "[...document.querySelectorAll('.row[open] .question small')].map(name => name.textContent.split(' · ')[0])"
TIME = "document.querySelector('video').currentTime"


class Evaluation(BrowserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        scratch = cls.scratch

        def write(name: str, lines: list[dict[str, object]]) -> None:
            (scratch.path / name).write_text("\n".join(map(json.dumps, lines)))

        scratch.copy("formats/index-1.probe", "shapes.mp4.probe")
        common = {"video": "shapes.mp4", "question": "Où est le carré ?"}
        right, wrong = [[3, 6.2], [15, 18.4]], [[30, 33]]
        write(
            "questions.jsonl",
            [
                {"id": id, "type": f"kind{nth % 2}", "spans": wrong if nth % 4 else right, **common}
                for nth, id in enumerate(IDS)
            ],
        )
        (scratch.path / "strategy.rhai").write_text(STRATEGY)
        scratch.probe("eval", "questions.jsonl", "--script", "strategy.rhai", "--out", "out")
        scratch.probe("report", "out", "-o", "pages/evaluation.html")

        write(
            "elsewhere.jsonl",
            [
                {"id": "choice", "options": ["blue", MARKUP], "answer": "A", **common},
                {"id": "moment", "spans": [[30, 33]], **common},
                {"id": "other", "spans": [[1, 2]], **common, "video": "gone.mp4"},
            ],
        )
        write(
            "answers.jsonl",
            [
                {"id": "choice", "answer": "B", "evidence": [[9, 12]], "note": MARKUP},
                {"id": "moment", "answer": [[15, 18.4, 0.9]]},
                {"id": "other", "answer": [[1, 2]]},
            ],
        )
        scratch.probe("eval", "elsewhere.jsonl", "--predictions", "answers.jsonl", "--out", "scored")
        scratch.probe("report", "scored", "-o", "pages/predictions.html")
        shutil.copytree(scratch.path / "pages", scratch.path / "copy")
        (scratch.path / "copy").rename(scratch.path / "pages/moved")

    def heading(self, nth: int) -> WebElement:
        return self.browser.find_elements(By.CSS_SELECTOR, ".row > summary")[nth]

    def toggle(self, nth: int) -> None:
        self.heading(nth).send_keys(Keys.ENTER)

    def top_of_row(self, nth: int) -> float:
        self.settle()
        return self.box(self.heading(nth).find_element(By.XPATH, ".."))["top"]

    def scroll_row_to(self, nth: int, top: int) -> None:
        # Rows take their true height as they come into view.
        def is_there() -> bool:
            self.value(f"scrollBy(0, {self.top_of_row(nth) - top})")
            return abs(self.top_of_row(nth) - top) <= 1

        self.wait(is_there)

    def is_at(self, nth: int, top: float, runs: list[str]) -> None:
        self.wait_for(lambda: self.value(OPEN_RUNS), runs)
        self.assertAlmostEqual(self.top_of_row(nth), top, delta=3)

    def test_spans_in_an_answer_are_times_that_play(self) -> None:
        self.open("evaluation")
        self.toggle(1)
        self.assertEqual(self.texts(".row[open] .given"), ["0:03 – 0:06.2, 0:15 – 0:18.4\nexpected 0:30 – 0:33"])
        self.assertEqual(self.texts(".row[open] .value"), ["0:03 – 0:06.2, 0:15 – 0:18.4", "0:30 – 0:33"])
        self.shown(".row[open] .answer .time")[1].click()
        self.wait_for(lambda: self.value(f"{TIME} >= 15 && {TIME} < 18.4"), True)

    def test_a_question_that_was_answered_elsewhere_opens_onto_its_answer_and_its_video(self) -> None:
        self.open("predictions")
        self.toggle(0)
        self.assertEqual(self.texts(".row[open] h1"), ["Où est le carré ?"])
        self.assertEqual(self.texts(".row[open] :is(.value, .note)"), [f"B. {MARKUP}", MARKUP, "A. blue"])
        self.assertEqual(self.texts(".row[open] :is(.evidence .time, .chip)"), ["accuracy 0.00", "0:09 – 0:12"])
        self.toggle(0)
        self.toggle(1)
        self.assertEqual(self.texts(".row[open] .value"), ["0:15 – 0:18.4 (0.9)", "0:30 – 0:33"])
        self.shown(".row[open] .truth .time")[0].click()
        self.wait_for(lambda: self.value(f"{TIME} >= 30"), True)
        self.assertEqual(self.texts("#player .notice"), [])

    def test_a_moved_page_asks_for_each_video_once(self) -> None:
        for page, least, most in [("evaluation", 3, 6.2), ("predictions", 15, 18.4)]:
            with self.subTest(page):
                self.open(f"moved/{page}")
                self.toggle(0)
                self.shown(".row[open] .evidence button")[0].send_keys(Keys.ENTER)
                self.wait(lambda: self.shown("#player input"))
                self.shown("#player input")[0].send_keys(str(self.scratch.path / "shapes.mp4"))
                self.wait_for(lambda: self.value(f"{TIME} >= 9"), True)
                self.toggle(0)
                self.toggle(1)
                self.shown(".row[open] .answer .time")[0].send_keys(Keys.ENTER)
                self.wait_for(lambda: self.value(f"{TIME} >= {least} && {TIME} < {most}"), True)  # noqa: B023
                self.assertEqual(self.shown("#player input"), [])
        self.toggle(1)
        self.toggle(2)
        self.shown(".row[open] .answer .time")[0].send_keys(Keys.ENTER)
        self.assertEqual(self.texts("#player .notice"), ["The video was not at hand when this page was made."])

    def test_each_run_has_a_link_that_opens_it(self) -> None:
        for nth in [20, 39]:
            self.open("evaluation")
            self.toggle(nth)
            link = str(self.shown(".row[open] .permalink")[0].get_attribute("href"))
            self.assertEqual(link, self.browser.current_url)
            self.browser.get("about:blank")
            self.browser.get(link)
            self.is_at(nth, 0, [IDS[nth]])
        self.browser.get(link.split("#")[0] + "#run=q5&type=none&verdict=none&none=1")
        self.is_at(5, 0, ["q5"])
        self.assertEqual((self.texts("#shown"), self.complaints()), ([], []))

    def test_back_forward_and_reload_keep_the_filter_the_run_and_the_place(self) -> None:
        for width in [1280, 360]:
            with self.subTest(width=width):
                self.open("evaluation", width)
                self.shown("label:has([value=wrong])")[0].click()
                self.shown("[type=search]")[0].send_keys("carre")
                self.scroll_row_to(18, 300)
                self.heading(18).click()
                self.is_at(18, 300, ["q18"])
                self.scroll_row_to(18, -700)
                self.browser.refresh()
                self.is_at(18, -700, ["q18"])
                self.browser.back()
                self.is_at(18, 300, [])
                self.assertEqual(self.texts("#shown"), ["30 of 40 shown"])
                self.assertEqual(self.shown("[type=search]")[0].get_attribute("value"), "carre")
                self.browser.forward()
                self.is_at(18, -700, ["q18"])

    def test_back_undoes_a_click_on_a_type(self) -> None:
        self.open("evaluation")
        self.shown("[data-filter=type][value=kind1]")[0].click()
        self.assertEqual(self.texts("#shown"), ["20 of 40 shown"])
        self.browser.back()
        self.wait_for(lambda: (self.texts("#shown"), self.value("scrollY")), ([], 0))

    def test_a_run_that_is_closed_from_far_down_leaves_its_row_in_view(self) -> None:
        self.open("evaluation")
        self.toggle(10)
        self.scroll_row_to(10, -1200)
        ActionChains(self.browser).move_to_element(self.heading(10)).click().perform()
        self.is_at(10, 0, [])

    def test_on_a_phone_the_last_row_can_be_scrolled_clear_of_the_player(self) -> None:
        self.open("evaluation", 360)
        self.toggle(38)
        self.shown(".row[open] .evidence button")[0].click()
        self.wait_for(lambda: self.value(f"{TIME} >= 9"), True)
        self.settle()
        self.value("scrollTo(0, 1e9)")
        self.settle()
        self.assertLessEqual(self.box(self.heading(39))["bottom"], self.box(self.shown("#player")[0])["top"])
