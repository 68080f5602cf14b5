"""What the experimenter is told before and after a session."""

from pathlib import Path
from statistics import fmean

from .schedule import Schedule


def rounding(schedule: Schedule) -> list[str]:
    """What the booth's rates do to the protocol's durations."""
    lines = []
    for block in schedule.blocks:
        stimuli, stimulus = block.task.stimuli, block.task.protocol.stimulus
        asked = [*block.task.durations_s(), *([] if stimulus.filled else [stimulus.marker_s])]
        shown = {seconds: stimuli.seconds(max(1, stimuli.ticks(seconds))) for seconds in asked}
        moved = sorted(
            (pair for pair in shown.items() if abs(pair[1] - pair[0]) > 5e-5),
            key=lambda pair: -abs(pair[1] / pair[0] - 1),
        )
        line = f"At {stimuli.tick_hz:g} Hz durations come in steps of {1000 / stimuli.tick_hz:.3g} ms"
        if moved:
            worst = ", ".join(f"{1000 * was:g} ms becomes {1000 * now:.1f}" for was, now in moved[:3])
            lines.append(f"{line}, which moves {len(moved)} of the {len(shown)} named ones. At worst: {worst}.")
        else:
            lines.append(f"{line}, and every named one is exact.")
    return list(dict.fromkeys(lines))


def sound(device: str, usual_device: str) -> list[str]:
    """Unplugged headphones leave the system to choose another device, without any error."""
    if not device:
        return []
    if usual_device and device != usual_device:
        return [f"The sound device has CHANGED since the last session, from {usual_device} to {device}."]
    return [f"Sound goes to {device}."]


def summary(schedule: Schedule, path: Path) -> list[str]:
    lines = [f"{'Finished' if schedule.finished else 'STOPPED'}: {schedule.done} of {schedule.total} trials."]
    if not schedule.finished:
        lines.append("Go on with --resume.")
    for block in schedule.blocks:
        judged = [row["correct"] for row in block.scored if row["correct"] is not None]
        own = [f"Correct: {fmean(judged):.0%}."] if judged else []
        own += block.task.summary(block.scored) if block.scored else []
        lines += [f"{block.condition}: {line}" if block.condition else line for line in own]
    spoiled = sum(not row["valid"] for row in schedule.rows)
    missed = sum(row["missed_refreshes"] or 0 for row in schedule.rows)
    lines.append(
        f"Timing: {missed} missed refreshes; {spoiled} of {len(schedule.rows)} presentations mistimed or interrupted."
    )
    if schedule.abandoned:
        lines.append(f"{schedule.abandoned} trials were GIVEN UP after their repeats. Run `timeprior check`.")
    return [*lines, f"Saved as {path.name}\nin {path.parent}"]
