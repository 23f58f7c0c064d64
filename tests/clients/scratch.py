"""A folder with the fixture video, and the `probe` that PROBE names."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
PROBE = str(Path(os.environ["PROBE"]).resolve())


class Scratch:
    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name)
        # The developer's own models and settings are kept out.
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PROBE_")}
        self.environment |= {"XDG_STATE_HOME": str(self.path / "state"), "XDG_CONFIG_HOME": str(self.path / "config")}
        for name in ["shapes.mp4", "shapes.srt"]:
            self.copy(name, name)

    def copy(self, fixture: str, name: str) -> None:
        shutil.copy(FIXTURES / fixture, self.path / name)

    def probe(self, *arguments: str) -> str:
        ran = subprocess.run([PROBE, *arguments], cwd=self.path, env=self.environment, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout
