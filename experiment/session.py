"""The session loop, which the booth and the pilots share."""

from collections.abc import Callable

from .schedule import Schedule
from .trial import Rig, Row, Screen


class _Quit(Exception):
    pass


def run_session(schedule: Schedule, rig: Rig, save: Callable[[Row], None], labels: Row) -> None:
    """Present trials until the schedule is finished or the person quits. Each is saved before its feedback."""

    def pause() -> None:
        if not rig.show(schedule.paused()):
            raise _Quit

    def show(screen: Screen) -> None:
        while not rig.show(screen):
            pause()

    resumed = bool(schedule.rows)
    try:
        while not schedule.finished:
            for step in schedule.screens(resumed):
                if isinstance(step, Screen):
                    show(step)
                else:
                    rig.play(step)
            resumed = False
            while (outcome := rig.present(schedule.next())) is None:
                pause()
            row = labels | schedule.score(outcome)
            save(row)
            feedback = schedule.record(row)
            if outcome.interrupted:
                pause()
            elif feedback:
                rig.play(feedback)
    except _Quit:
        pass
