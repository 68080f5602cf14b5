"""Run a participant's sessions in the booth."""

import logging
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import Booth, Protocol, UserError
from ..config.settings import Layer
from . import briefing
from .booking import Booking, book
from .dataset import describe
from .held import FileHeldError
from .protocols import conditions, require_fit, resolve
from .record import Record, Segment, software
from .resuming import make_appendable
from .roster import reserved
from .saved_trials import rows_to_resume
from .schedule import Schedule
from .session import run_session
from .study import Study
from .trial import Screen
from .trial_file import TrialWriter

if TYPE_CHECKING:
    from .psychopy_rig import PsychoPyRig

log = logging.getLogger(__name__)
_FREE_BYTES = 20_000_000  # far more than any session writes


def open_rig(booth: Booth, protocol: Protocol, windowed: bool = False) -> "AbstractContextManager[PsychoPyRig]":
    if not find_spec("psychopy"):
        raise UserError("The booth needs PsychoPy. Install timeprior with its booth extra, under Python 3.11.")
    from .psychopy_rig import opened

    return opened(booth, protocol, windowed)


def run(
    protocol: str | Path | Protocol,
    participant: str | None = None,
    *,
    group: str | None = None,
    data: str | Path | None = None,
    booth: str | Path | Booth | None = None,
    overrides: Iterable[str] = (),
    resume: bool | None = None,
    windowed: bool = False,
    confirm: bool = True,
    study: str | Path | None = None,
) -> list[Path]:
    """Run the participant's next session, offer those after it, and give the trial files written.

    Without `participant`, the window asks for the ID. With `resume` None, an unfinished session is offered;
    True demands one and False refuses one. `study` is any path inside the study folder.
    """
    home = Study.of(protocol, study)
    design, room, folder = home.protocol(protocol, overrides), home.booth(booth), Path(data or home.data)
    built_in = booth is None and not home.file("booth.toml")
    require_fit(design, room)
    paths: list[Path] = []
    with ExitStack() as stack:
        rig = None
        if participant is None:
            rig = stack.enter_context(open_rig(room, design, windowed))
            if not (participant := rig.ask("Type the participant's ID, and press Return.")):
                return paths
        stack.enter_context(reserved(folder, participant))
        if shutil.disk_usage(folder).free < _FREE_BYTES:
            raise UserError(f"The disk that holds {folder} is nearly full. Make room before the session.")
        while True:
            booking = book(folder, design, participant, room, group, "rehearsal" if windowed else "booth", resume)
            if built_in and not windowed:
                booking.notes.append(
                    f"No booth file: sizes assume a picture {room.width_cm:g} cm wide, "
                    f"seen from {room.distance_cm:g} cm."
                )
            rig = rig or stack.enter_context(open_rig(room, design, windowed))
            if not _sit(booking, rig, confirm):
                return paths
            paths.append(booking.path.with_suffix(".csv"))
            if not (confirm and booking.record.finished and booking.record.session < design.sessions):
                return paths
            resume = None


def _sit(booking: Booking, rig: "PsychoPyRig", confirm: bool) -> bool:
    """One sitting, from the experimenter's confirmation to the summary. False if it was not confirmed."""
    path, record = booking.path.with_suffix(".csv"), booking.record
    blocks = conditions(resolve([Layer(str(path.with_suffix(".json")), record.protocol)]))
    heard = any(block.stimulus.modality == "auditory" for block in blocks.values())
    rates = rig.ready(tones=any(block.feedback for block in blocks.values()), heard=heard)
    if not booking.resumed:
        record.rates, record.software = rates, software("psychopy", "psychtoolbox")
    elif rates.refresh_hz != record.rates.refresh_hz or (heard and rates != record.rates):
        raise UserError(
            f"The session began at {record.rates.refresh_hz:g} Hz with sound at {record.rates.sample_hz:g} Hz, and "
            f"cannot go on at {rates.refresh_hz:g} and {rates.sample_hz:g} Hz. Restore those, or void it."
        )
    schedule = Schedule(blocks, rates, record.seed, record.session, record.place, booking.earlier)
    rows = rows_to_resume(booking.path, record, schedule.columns) if booking.resumed else []
    try:
        schedule.replay(rows)
    except UserError as error:
        raise UserError(
            f"{booking.path} was changed. {error} Restore the file, or set the session aside with `timeprior void`."
        ) from error

    lines = [booking.headline, f"Protocol {record.name}" + (f", group {record.group}" if record.group else "")]
    if record.source == "rehearsal":
        lines.append("REHEARSAL: these trials are never pooled with real data.")
    if rows:
        lines.append(
            f"{schedule.done} of {schedule.total} trials are done. The participant's history was interrupted, "
            "so lags will not cross this point."
        )
    elif record.session == 1:
        lines += briefing.rounding(schedule)
    lines += briefing.sound(rig.sound_device, booking.usual_sound_device)
    lines += [*booking.notes, f"Data go to {path.parent}"]
    log.info("\n".join(lines))
    if confirm and not rig.show(Screen("\n\n".join([*lines, "Return starts. Escape cancels."]), key="return")):
        return False

    cut = make_appendable(booking.path, path, schedule.columns, rows)
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    segment = Segment(started=now, measured_hz=round(rig.measured_hz, 3), sound_device=rig.sound_device, cut_line=cut)
    record.segments = [*record.segments, segment] if rows else [segment]
    # The trial file comes first, so that a record without one always means that a file was lost.
    with closing(TrialWriter(path, schedule.columns)) as writer:
        record.save(path)
        if path.parent.name == "data":
            with suppress(OSError):  # a study folder that we cannot write to must not stop the session
                describe(path.parent.parent)
        try:
            run_session(schedule, rig, writer.write, record.labels())
        finally:
            report = briefing.summary(schedule, path)
            log.info("\n".join(report))
    if schedule.finished:
        report += _finish(record, path, len(schedule.rows))
    if record.finished:
        rig.show(schedule.closing())
    if confirm:
        rig.show(Screen("\n\n".join(["For the experimenter", *report, "Press Return."]), key="return"))
    return True


def _finish(record: Record, path: Path, rows: int) -> list[str]:
    """Put on record that the session is finished, and give anything that the experimenter should know of that."""
    record.finished, record.rows = True, rows
    try:
        record.save(path)
    except FileHeldError as error:
        warning = f"All trials are saved, but the record could not be brought up to date. {error}"
        log.warning(warning)
        return [warning]
    return []
