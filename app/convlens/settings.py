"""How a server is set up. Each field has a CONVLENS_* variable."""

from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, PositiveInt

from convlens.environment import FromEnvironment


class Settings(FromEnvironment):
    prefix = "CONVLENS_"

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = 1
    data_dir: Path = Field(default_factory=lambda: user_data_path("convlens", appauthor=False))
    # Where visitors reach the server, when a proxy stands in front of it.
    public_url: str | None = Field(None, pattern=r"^https?://[^/?#\s]+[^?#\s]*$")
    # Comma-separated origins whose scripts may call the REST API.
    allowed_origins: str = ""
    # A folder of a lecturer's own lessons.
    lessons_dir: Path | None = None
    # The token of the scene that the home page opens, in place of the first example.
    home_scene: str | None = None
    # Where in that scene it opens, as the query of a link.
    home_cursor: str = ""

    @property
    def origins(self) -> list[str]:
        return [origin.rstrip("/").lower() for origin in self.allowed_origins.replace(",", " ").split()]

    @cached_property
    def root_path(self) -> str:
        return urlsplit(self.public_url or "").path.rstrip("/")
