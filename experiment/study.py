"""A study folder: its booth file, protocols, analysis settings, scripts, launchers and data."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from ..config import Booth, Protocol, UserError, load_booth
from ..config.settings import preset_text
from .dataset import describe
from .launchers import launchers, scripts
from .protocols import PRESETS, load_protocol
from .tasks import TASKS

_BOOTH = "booth.toml"


class Study(NamedTuple):
    folder: Path

    @classmethod
    def around(cls, *places: str | Path) -> Self:
        """The nearest folder at or above these places that has a booth file, or else the last of them."""
        resolved = [Path(place).resolve() for place in places or [Path.cwd()]]
        above = (folder for place in resolved for folder in (place, *place.parents))
        return cls(next((folder for folder in above if (folder / _BOOTH).is_file()), resolved[-1]))

    @classmethod
    def of(cls, protocol: str | Path | Protocol, start: str | Path | None = None) -> Self:
        """The study of a protocol file, or for a preset that of `start` or the working folder."""
        if not isinstance(protocol, Protocol) and Path(protocol).is_file():
            home = Path(protocol).resolve().parent
            return cls.around(home, Path.cwd(), home)
        return cls.around(start or Path.cwd(), Path.cwd())

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def file(self, name: str) -> Path | None:
        return self.folder / name if (self.folder / name).is_file() else None

    def protocol(self, protocol: str | Path | Protocol, overrides: Iterable[str] = ()) -> Protocol:
        """The study's own protocol of that name comes before the preset."""
        own = self.file(f"protocols/{protocol}.toml") if isinstance(protocol, str) else None
        return load_protocol(own or protocol, overrides)

    def booth(self, booth: str | Path | Booth | None = None) -> Booth:
        return booth if isinstance(booth, Booth) else load_booth(booth or self.file(_BOOTH))


def init(folder: str | Path) -> list[Path]:
    """Start a study folder, and give the files written. No existing file is touched."""
    contents = {_BOOTH: preset_text("booth"), "analysis.toml": preset_text("analysis")}
    complete = {task.preset for task in TASKS.values()}
    for name in PRESETS:
        shared = "\n" + preset_text("shared") if name in complete else ""
        contents[f"protocols/{name}.toml"] = preset_text(name) + shared
    contents |= scripts() | launchers()
    paths = {Path(folder, name): text for name, text in contents.items()}
    if taken := [str(path) for path in paths if path.exists()]:
        raise UserError(f"{taken[0]} exists already, so nothing was written. Choose a new folder.")
    Path(folder, "data").mkdir(parents=True, exist_ok=True)
    for path, text in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o777 if text.startswith("#!") else 0o666)
        path.write_text(text, encoding="utf-8", newline="\r\n" if path.suffix == ".bat" else "\n")
    describe(Path(folder))
    return list(paths)
