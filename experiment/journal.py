"""Make a rename's moves as one step. They are listed first, so that they can be finished after an interruption."""

from functools import partial
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from ..config import UserError
from .held import FileHeldError, when_free
from .tables.sources import content_of
from .trial_file import write_whole

NAME = "rename.unfinished"


class Journal(BaseModel):
    old: str
    new: str
    moves: list[tuple[str, str]]  # in turn, and relative to the journal's folder

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(content_of(path))
        except ValidationError as error:
            raise UserError(f"{path} is damaged. Restore the folder from a backup.") from error

    def advice(self, folder: Path) -> str:
        command = f'timeprior rename {self.old} {self.new} --data "{folder}"'
        return f"The renaming of {self.old} was interrupted. Nothing is lost. Finish it with `{command}`."

    def carry_out(self, folder: Path) -> list[Path]:
        """Make the moves that are left, and give the new trial files."""
        write_whole(folder / NAME, self.model_dump_json(indent=2).encode())
        moves = [(folder / source, folder / target) for source, target in self.moves]
        for source, target in moves:
            if source.exists() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                try:
                    when_free(source, partial(source.replace, target))
                except FileHeldError as error:
                    raise FileHeldError(f"{error} {self.advice(folder)}") from error
        when_free(folder / NAME, (folder / NAME).unlink)
        return [target for _, target in moves if target.suffix == ".csv"]
