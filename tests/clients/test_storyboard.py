"""A storyboard's words, and the player beside its cards."""

from browser import BrowserTest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

# The first cuts are at 3, 6.2, 9, 12 and 15 s.
CUES = [
    ("00.500", "02.000", "Don’t go to the CAFÉ, it's well-known."),
    ("02.900", "06.000", "The ladder &lt;img src=x&gt; is gone."),
    ("09.500", "11.000", "Straße İzmir cafe\u0301s ＷＩＤＥ e-mail 35 東京が 한국 北\n海道"),
    ("12.500", "14.000", "And so on. " * 60 + "A needle at 3.5."),
]
FIRST, SECOND, FOURTH, FIFTH = "0:00 – 0:03", "0:03 – 0:06.2", "0:09 – 0:12", "0:12 – 0:15"


class Storyboard(BrowserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.scratch.copy("formats/index-1.probe", "shapes.mp4.probe")
        (cls.scratch.path / "shapes.srt").unlink()
        cues = [f"00:{start} --> 00:{end}\n{text}\n" for start, end, text in CUES]
        (cls.scratch.path / "shapes.vtt").write_text("\n".join(["WEBVTT\n", *cues]), encoding="utf-8")
        cls.scratch.probe("info", "shapes.mp4", "--html", "-o", "pages/storyboard.html")

    def search(self, words: str) -> None:
        self.shown("[type=search]")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, words)

    def finds(self, cards: list[str], marks: list[str]) -> None:
        marked = "[...document.querySelectorAll('mark')].map(mark => mark.textContent)"
        self.wait_for(lambda: (self.texts(".board .stamp"), self.value(marked)), (cards, marks))

    def test_a_cue_over_a_cut_is_under_both_shots(self) -> None:
        self.open("storyboard")
        self.search("ladder")
        self.finds([FIRST, SECOND], ["ladder", "ladder"])
        self.assertEqual(self.texts("figcaption")[1], "The ladder <img src=x> is gone.")

    def test_the_filter_forgives_what_the_script_api_does_and_marks_its_match(self) -> None:
        self.open("storyboard")
        for words, cards, marks in [
            ("cafe", [FIRST, FOURTH], ["CAFÉ", "cafe\u0301"]),
            ("dont", [FIRST], ["Don’t"]),
            ("it’s DON'T", [FIRST], ["Don’t", "it's"]),
            ("well known", [FIRST], ["well", "known"]),
            ("strasse izmir wide", [FOURTH], ["Straße", "İzmir", "ＷＩＤＥ"]),
            ("email", [FOURTH], ["e-mail"]),
            ("3.5", [FIFTH], ["3.5"]),
            ("京が 한", [FOURTH], ["京が", "한"]),
            ("北海道", [FOURTH], ["北 海道"]),
            ("京か", [], []),
            ("<img", [FIRST, SECOND], ["<img", "<img"]),
        ]:
            with self.subTest(words):
                self.search(words)
                self.finds(cards, marks)
        self.assertEqual(self.complaints(), [])

    def test_a_match_far_into_a_long_caption_is_in_view_and_outlasts_a_reload(self) -> None:
        self.open("storyboard")
        self.search("needle")
        self.finds([FIFTH], ["needle"])
        # The address follows the typing after a moment.
        self.wait(lambda: "needle" in self.browser.current_url)
        self.browser.refresh()
        self.finds([FIFTH], ["needle"])
        mark, caption = (self.box(self.shown(selector)[0]) for selector in ["mark", "figcaption"])
        self.assertTrue(caption["top"] <= mark["top"] and mark["bottom"] <= caption["bottom"] + 1, (mark, caption))

    def test_the_player_takes_the_focus_uncovers_its_card_and_gives_the_focus_back(self) -> None:
        for width, height, nth, key in [(1280, 600, 4, Keys.ESCAPE), (360, 640, 6, Keys.TAB + Keys.ENTER)]:
            with self.subTest(width=width):
                self.open("storyboard")
                self.resize(width, height)
                card, button = self.shown(".board .card")[nth], self.shown(".board .still")[nth]
                self.browser.execute_script("arguments[0].scrollIntoView(false)", card)
                button.send_keys(Keys.ENTER)
                self.wait_for(lambda: self.value("document.querySelector('video').currentTime >= 12"), True)
                self.settle()
                player = self.shown("#player")[0]
                self.assertEqual(self.browser.switch_to.active_element, player)
                self.assertGreater(self.box(card)["right"], self.box(player)["left"])
                self.assertLessEqual(self.box(button)["bottom"], self.box(player)["top"])
                self.assertGreaterEqual(self.box(button)["top"], -1)
                ActionChains(self.browser).send_keys(key).perform()
                self.assertEqual((self.shown("#player"), self.browser.switch_to.active_element), ([], button))
