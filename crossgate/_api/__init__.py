"""The Python interface. Each command of the command line calls one of these.

`store` defaults to `$CROSSGATE_STORE`, or else `./crossgate-store`. What the user can put right
is raised as `CrossgateError`.
"""

from crossgate._api.asking import answer, ask, repeat
from crossgate._api.building import build, import_boxes, save, simulate
from crossgate._api.checking import correct, export, load, report, scenes
from crossgate._api.dataset import find, quality, relabel
from crossgate._api.generating import generate
from crossgate._api.judging import calibrate, diagnose, score
from crossgate._api.measuring import from_arrays, guide, measure
from crossgate._errors import BuildError, CrossgateError
from crossgate.answering import Answer
from crossgate.context import Context
from crossgate.correcting import Correction
from crossgate.pipeline.batch.finding import Found, Match
from crossgate.pipeline.maintenance.quality import SceneQuality
from crossgate.vlm import VlmSettings
