"""The real `run` on a rig that needs no window, and notes all that a participant would meet."""

from contextlib import nullcontext
from typing import NamedTuple
from unittest import mock

from support import NO_OBSERVERS

from timeprior.analysis import analyze
from timeprior.experiment import booth_run, run
from timeprior.experiment.trial import Outcome, Rates, Screen, Trial

KEEP_ALL = NO_OBSERVERS | {"screening": {"max_delta": 0.0, "min_share": 0.0, "slip_sds": 0.0}}


def rightly(trial):
    """Every duration on time, and the right answer."""
    question, frames = trial.question, tuple(phase.frames for phase in trial.timeline.phases)
    answer = question.sample_s if trial.hold else question.answers[question.second_s > question.first_s]
    return Outcome(frames, answer, 0.4)


class Rig:
    measured_hz = 100.0
    sound_device = ""

    def __init__(self, answer, stop):
        self.met, self._answer, self._left = [], answer, stop

    def ready(self, tones, heard):
        return Rates(100.0)

    def show(self, screen):
        self.met.append(screen)
        return not (self._left == 0 and screen.text.startswith("Paused"))

    def present(self, trial):
        if self._left == 0:
            return None
        self._left -= 1
        self.met.append(trial)
        return self._answer(trial)

    def play(self, timeline):
        self.met.append(timeline)


class Sitting(NamedTuple):
    path: object
    met: list  # screens, trials and timelines, in turn

    @property
    def texts(self):
        return [each.text for each in self.met if isinstance(each, Screen)]

    @property
    def trials(self):
        return [each for each in self.met if isinstance(each, Trial)]


def sit(protocol, participant, *overrides, answer=rightly, stop=10**6, **options):
    """One sitting, which the participant quits after `stop` trials."""
    rig = Rig(answer, stop)
    with mock.patch.object(booth_run, "open_rig", lambda *_: nullcontext(rig)):
        (path,) = run(protocol, participant, overrides=overrides, confirm=False, **options)
    return Sitting(path, rig.met)


def methods_of(report):
    return " ".join(sentence for section in report.sections for sentence in section.methods)


def methods(folder="data"):
    return methods_of(analyze(folder, config=KEEP_ALL))
