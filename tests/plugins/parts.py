"""Plug-ins, sound and faulty, that the tests pass as objects or by `module:Name`."""

from dataclasses import replace

import numpy as np

from crossgate.operators import Unit, oriented_extent
from crossgate.plugins import (
    Basis,
    Estimate,
    Evidence,
    Frame,
    FrameMasks,
    GeometrySummary,
    Mask,
    Skill,
    Source,
    bind,
    in_asked_unit,
)


class Blue:
    def __init__(self, argument="sofa"):
        self.identity, self.runs = argument, 0

    def labels_for(self, names):
        return [self.identity] if names is None or self.identity in names else []

    def segment(self, frames, labels):
        self.runs += 1
        for frame in (frame for frame in frames if frame.is_key):
            blue = frame.image[..., 2] > 1.8 * frame.image[..., 0]
            yield FrameMasks(frame.index, [Mask(self.identity, 0.9, blue)])


class Bluer:
    def __init__(self, argument):
        self._ratio = float(argument)

    def labels_for(self, names):
        return ["sofa"]

    def segment(self, frames, labels):
        for frame in frames:
            blue = frame.image[..., 2] > self._ratio * (1.0 + frame.image[..., 0])
            yield FrameMasks(np.int64(frame.index), [Mask("sofa", np.float32(0.9), blue)])


class Raising(Blue):
    """It raises each of `errors` once, and then works."""

    def __init__(self, *errors):
        super().__init__()
        self.errors = list(errors)

    def segment(self, frames, labels):
        if self.errors:
            raise self.errors.pop()
        return super().segment(frames, labels)


class Halved:
    """A capture's own geometry, said to be in units of half a metre."""

    def __init__(self, source):
        self._source = source

    def estimate(self, frames):
        return (self._source.geometry(frame.index) for frame in frames)

    def summary(self):
        return GeometrySummary(Estimate(Basis.MODEL, 0.1, "halved"), True, metres_per_unit=0.5)


class _Pictures(Source):
    def frames(self, key_count):
        return (Frame(np.int64(n), n / 2, image) for n, image in enumerate(np.load(self.path)))


class NpyReader:
    def recognises(self, path):
        return path.suffix == ".npy"

    def open(self, path):
        return _Pictures(path)


class Unplaced:
    def estimate(self, frames):
        return ()

    def summary(self):
        return GeometrySummary(None, dense=False)


class Parrot:
    def __init__(self, argument="blue"):
        self.identity, self.seen = argument, []

    def reply(self, pictures, prompt, schema):
        self.seen.append((len(pictures), prompt))
        return self.identity


def _diagonal(context, constraint):
    role = bind(context, constraint.objective.roles[0])
    length = float(np.linalg.norm(oriented_extent(role.instances[0].surface).size))
    evidence = Evidence(constraint, length, 0.02, {role.name: (role.instances[0].id,)})
    return in_asked_unit(context, evidence, context.frame.unit)


DIAGONAL = Skill(
    name="diagonal",
    measure=_diagonal,
    unit=Unit.METRE,
    wording=["What is the diagonal of the <a>"],
    sentence="the diagonal of the {a} is {value}",
    description="one object, from corner to corner",
    cues="diagonal|corner",
)
CRASHING = replace(DIAGONAL, measure=lambda context, constraint: 1 / 0)
