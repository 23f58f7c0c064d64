"""The pages' player, judged by its pixels: each frame of these videos shows its number in eight bars."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from browser import BrowserTest
from scratch import FIXTURES
from selenium.webdriver.common.keys import Keys

VIDEOS = [f"{kind}.{ending}" for kind in ["offset", "lead", "lead-offset"] for ending in ["mp4", "mkv", "webm"]]
LATE_SOUND = "late-sound-offset.mkv"
# The last 120 frames are numbered from 0, at 25 a second, so a frame's time is known from the end.
CITE_FRAMES = """
let time = |number| get_video_info().duration - (120 - number) / 25.0;
final_answer(0, [time(55), [time(70), time(85)], time(110)]);
"""
VIDEO = "document.querySelector('video')"
# A page may not read the pixels of a file beside it, but it may read a screenshot's.
READ_NUMBER = """
const [png, done] = arguments;
const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
image.decode().then(() => {
  const context = new OffscreenCanvas(128, 72).getContext("2d");
  context.drawImage(image, 0, 0, 128, 72);
  const isLit = (bit) => context.getImageData(bit * 16 + 8, 8, 1, 1).data[0] > 128;
  done([0, 1, 2, 3, 4, 5, 6, 7].reduce((number, bit) => number + (isLit(bit) << bit), 0));
});
"""


class WithoutRanges(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        # A browser can seek in what it has cached.
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_: object) -> None:
        pass


class Player(BrowserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        videos = [*VIDEOS, LATE_SOUND, "long-offset.mp4"]
        for name in [*videos, "first-picture-clock.jsonl"]:
            cls.scratch.copy(f"player/{name}", name)
        cls.scratch.probe("index", "--encoder", str(FIXTURES / "encoders/siglip-other-size"), *videos)
        for name in videos:
            cls.scratch.probe("run", name, "-e", CITE_FRAMES, "--record", f"{name}.jsonl")
            cls.scratch.probe("report", f"{name}.jsonl", "-o", f"pages/{name}.html")

    def click(self, selector: str, nth: int = 0) -> None:
        # By key, since the player may cover the button.
        self.shown(selector)[nth].send_keys(Keys.ENTER)

    def cite(self, nth: int) -> None:
        self.click(".evidence button", nth)

    def choose(self, video: str) -> None:
        self.wait(lambda: self.shown("#player input"))
        self.shown("#player input")[0].send_keys(str(self.scratch.path / video))

    def number_shown(self) -> int | None:
        if not self.value(f"{VIDEO}.paused && !{VIDEO}.seeking && {VIDEO}.readyState >= 2"):
            return None
        return int(self.browser.execute_async_script(READ_NUMBER, self.shown("video")[0].screenshot_as_base64))

    def rests_on(self, number: int, notice: str = "") -> None:
        self.wait_for(
            lambda: (self.number_shown(), self.texts("#player .notice")), (number, [notice] if notice else [])
        )

    def open_moved(self, page: str) -> None:
        (self.scratch.path / "pages/moved").mkdir(exist_ok=True)
        shutil.copy(self.scratch.path / f"pages/{page}.html", self.scratch.path / "pages/moved")
        self.open(f"moved/{page}")

    def test_a_moment_shows_its_frame_and_a_span_stops_at_its_end(self) -> None:
        for name in [*VIDEOS, LATE_SOUND, "long-offset.mp4"]:
            with self.subTest(name):
                self.open(name)
                self.cite(2)
                self.rests_on(110)
                duration = float(str(self.value("document.querySelector('article').dataset.length")))
                share = float(str(self.value("parseFloat(document.querySelector('.playhead').style.left)"))) / 100
                self.assertAlmostEqual(share * duration, duration - 0.4, delta=0.01)
                self.cite(0)
                self.rests_on(55)
                self.cite(1)
                self.rests_on(84)

    def test_a_span_that_ends_while_the_display_is_busy_rests_on_its_last_frame(self) -> None:
        self.scratch.probe("run", "lead.mp4", "-e", "final_answer(0, [[4.4, 7.4]]);", "--record", "long.jsonl")
        self.scratch.probe("report", "long.jsonl", "-o", "pages/long.html")
        self.open("long")
        self.cite(0)
        self.wait(lambda: self.value(f"{VIDEO}.currentTime > 4.8"))
        with self.stalled_display():
            self.wait_for(lambda: self.value(f"{VIDEO}.paused && !{VIDEO}.seeking"), True)
        self.rests_on(84)

    def test_a_server_that_allows_no_seeking_is_said_so(self) -> None:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(WithoutRanges, directory=str(self.scratch.path)))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        notice = "The player could not seek to 0:06. A web server must support range requests for that."
        # A browser that says that it can seek must be caught by where it lands.
        for seekable in ["", "{ length: 1, end: () => Infinity }"]:
            with self.subTest(seekable):
                self.browser.get(f"http://127.0.0.1:{server.server_port}/pages/lead.mp4.html")
                if seekable:
                    self.value(f"void Object.defineProperty({VIDEO}, 'seekable', {{ value: {seekable} }})")
                self.cite(1)
                self.wait_for(lambda: self.texts("#player :is(.name, .notice)"), ["lead.mp4", notice])
                self.rests_on(0, notice)
                self.choose("lead.mp4")
                self.rests_on(84)

    def test_a_file_chosen_by_hand_shows_the_same_frame_whatever_its_container(self) -> None:
        converted = [("lead-offset.mp4", "lead.webm"), ("offset.mkv", "lead-offset.mp4"), ("offset.mp4", LATE_SOUND)]
        for page, chosen in [*zip(VIDEOS, VIDEOS, strict=True), (LATE_SOUND, LATE_SOUND), *converted]:
            with self.subTest(page=page, chosen=chosen):
                self.open_moved(page)
                self.cite(0)
                self.choose(chosen)
                self.rests_on(55)

    def test_a_file_of_another_length_gets_a_warning(self) -> None:
        self.open_moved("long-offset.mp4")
        self.cite(0)
        self.choose("lead.mp4")
        self.rests_on(119, notice="This file is 0:08 long, so it may not be the same video.")

    def test_a_storyboard_plays_its_card_to_the_last_frame(self) -> None:
        for name in ["offset.mp4", "offset.mkv", "lead-offset.mp4"]:
            with self.subTest(name):
                self.scratch.probe("info", name, "--html", "-o", "pages/board.html")
                self.open("board")
                self.click(".board figure:last-child button")
                self.rests_on(119)

    def test_a_time_that_the_browser_cannot_reach_is_said_so(self) -> None:
        self.scratch.probe("run", LATE_SOUND, "-e", "final_answer(0, [0.4]);", "--record", "early.jsonl")
        self.scratch.probe("report", "early.jsonl", "-o", "pages/early.html")
        self.open("early")
        self.cite(0)
        self.rests_on(50, notice="This browser cannot play the file before 0:02. It can if the file is MP4.")

    def test_a_recording_that_counts_from_the_first_picture_plays_beside_a_new_one(self) -> None:
        self.scratch.probe("report", "first-picture-clock.jsonl", "lead-offset.mp4.jsonl", "-o", "pages/both.html")
        self.open("both")
        self.value("document.querySelectorAll('.row').forEach(row => row.open = true)")
        for nth, number in [(0, 50), (3, 110), (0, 50)]:
            self.cite(nth)
            self.rests_on(number)

    def test_such_a_recording_plays_a_file_that_its_report_never_saw(self) -> None:
        video, hidden = self.scratch.path / "lead-offset.mp4", self.scratch.path / "hidden.mp4"
        video.rename(hidden)
        self.addCleanup(hidden.rename, video)
        self.scratch.probe("report", "first-picture-clock.jsonl", "-o", "pages/old.html")
        self.open("old")
        self.cite(0)
        self.choose(hidden.name)
        self.rests_on(50)
