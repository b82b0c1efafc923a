"""The skills in use: those that were passed in, those installed, and the built-in ones."""

import math
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib import import_module
from itertools import chain
from typing import Any

import numpy as np

from crossgate._errors import PluginError, first_line
from crossgate._progress import log
from crossgate._registry import Registry
from crossgate.context import Context
from crossgate.query.constraint import COUNT, Constraint
from crossgate.query.grammar import Grammar
from crossgate.query.options import Choice
from crossgate.query.reading import read
from crossgate.query.selection import Viewer
from crossgate.skills import builtin
from crossgate.skills.binding import as_known_for
from crossgate.skills.descriptions import Picker, with_alias
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.remeasuring import remeasured
from crossgate.skills.rooms import only_room
from crossgate.skills.skill import Skill

SKILLS: Registry[Skill] = Registry("skill", "crossgate.skills", "measure constraint", {})
_Measure = Callable[..., Evidence]


class Skills(dict[str, Skill]):
    """By name. Of two that read one question, the earlier wins."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        for skill in skills:
            if self.setdefault(skill.name, skill) is not skill:
                raise PluginError(f"Two skills are called {skill.name!r}. Rename one.")
        templates = ((one, skill) for skill in self.values() for one in skill.templates)
        by_rank = sorted(templates, key=lambda pair: pair[0].rank)
        grammar = Grammar((one, skill) for skill in self.values() for one in skill.grammar)
        # A data set asks the same of many scenes.
        self._read = lru_cache(maxsize=4096)(partial(read, templates=by_rank, grammar=grammar))

    @property
    def identity(self) -> dict[str, str]:
        """Of the plug-ins among them."""
        return {name: skill.origin for name, skill in self.items() if skill.origin}

    def parse(
        self, question: str, choices: Sequence[Choice] = (), viewer: Viewer | None = None
    ) -> Constraint:
        """Raises `Refusal` unless every word is accounted for."""
        options = tuple(choice.text for choice in choices)
        if constraint := self._read(question, options, viewer):
            return constraint
        raise Refusal(Obstacle.NOT_UNDERSTOOD, "no skill covers the whole of this question")

    def measure(
        self,
        context: Context,
        constraint: Constraint,
        pick: Picker | None = None,
        solve: _Measure | None = None,
    ) -> Evidence:
        """Run the constraint's skill. Raises `Refusal` if the context cannot answer.

        `pick` chooses among like objects where geometry cannot, and `solve` stands in for a skill.
        """
        skill = self[constraint.objective.quantity]
        if skill.name == "other" and not solve:
            return skill.measure(context, constraint)
        context = as_known_for(context, constraint)
        if constraint.room:
            context = only_room(context, constraint.room)
        run = partial(self._run, skill, constraint=constraint)
        first = partial(solve, constraint=constraint) if solve and skill.name == "other" else run
        evidence, context, trust = _with_descriptions(first, context, constraint, pick)
        evidence = remeasured(evidence, context, run) if first is run else evidence
        # A count of a whole kind can do without the reconstruction, by keeping to one frame.
        is_whole_count = skill.name == COUNT and not constraint.is_by_relations
        is_broken = context.contract.is_broken and not is_whole_count
        return replace(
            evidence,
            trust=trust * evidence.trust,
            flags=(*evidence.flags, *flags_raised({QualityFlag.BROKEN_PATH: is_broken})),
            sentence=skill.state(constraint, evidence.text, evidence.bindings),
        )

    def _run(self, skill: Skill, context: Context, constraint: Constraint) -> Evidence:
        try:
            evidence = skill.measure(context, constraint)
            return _conformed(evidence, context, constraint) if skill.origin else evidence
        except Exception as error:
            if isinstance(error, Refusal) or not skill.origin:
                raise
            why = f"the skill '{skill.name}' raised {type(error).__name__}: {first_line(error)}"
            raise Refusal(Obstacle.SKILL_FAILED, why.rstrip(".")) from error


def _with_descriptions(
    run: Callable[[Context], Evidence],
    context: Context,
    constraint: Constraint,
    pick: Picker | None,
) -> tuple[Evidence, Context, float]:
    """A description that the skill cannot bind becomes its object's alias, and it runs again."""
    objective, trust = constraint.objective, 1.0
    described = {one.phrase for one in objective.mentioned if one.definite}
    described |= {*constraint.frame.names, *filter(None, objective.steps or ())}
    while True:
        try:
            return run(context), context, trust
        except Refusal as refusal:
            name = refusal.name or ""
            if name not in described or not (found := with_alias(context, constraint, name, pick)):
                raise
            described.remove(name)
            context, trust = found[0], trust * found[1]


def _conformed(evidence: object, context: Context, constraint: Constraint) -> Evidence:
    """A plug-in's evidence with a plain value, if it holds what the gate relies on."""
    if not isinstance(evidence, Evidence) or evidence.constraint != constraint:
        raise TypeError("it must return Evidence with the constraint that it was given")
    value: Any = evidence.value.item() if isinstance(evidence.value, np.generic) else evidence.value
    value = ("yes" if value else "no") if isinstance(value, bool) else value
    words = value if isinstance(value, tuple) else (value,)
    is_words = words and all(isinstance(word, str) and word for word in words)
    if not (isinstance(value, int | float) and math.isfinite(value)) and not (
        is_words and evidence.margin is not None and not constraint.objective.unit
    ):
        raise TypeError("its value must be a finite number, or else words with a margin")
    spreads = evidence.error, evidence.hypothesis_spread, *evidence.doubts.values()
    if not (all(0 <= x < math.inf for x in spreads) and (evidence.margin or 0) >= 0):
        raise ValueError("its error must be finite, and neither that nor its margin negative")
    if not all(0 <= x <= 1 for x in (evidence.existence, evidence.agreement, evidence.trust)):
        raise ValueError("its chances must be from 0 to 1")
    if not {one.id for one in context.instances}.issuperset(chain(*evidence.bindings.values())):
        raise ValueError("its bindings must hold the ids of the context's instances")
    if not all(isinstance(flag, QualityFlag) for flag in evidence.flags):
        raise TypeError("each of its flags must be a QualityFlag")
    names = "error", "hypothesis_spread", "existence", "agreement", "trust"
    plain: dict[str, Any] = {name: float(getattr(evidence, name)) for name in names}
    return replace(evidence, value=value, **plain)


@cache
def default_skills() -> Skills:
    files = pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}.")
    members = (one for file in files for one in vars(import_module(file.name)).values())
    found = {one.name: one for one in members if isinstance(one, Skill)}
    for skill in (loaded.part for loaded in SKILLS.usable):
        if found.setdefault(skill.name, skill) is not skill:
            log.warning("An installed skill is left out, as another is called %r.", skill.name)
    return Skills(found.values())


def skills_with(choices: Iterable[object]) -> Skills:
    """The default skills, after those that are given as objects or as `module:Name`."""
    given = [SKILLS.create(SKILLS.name_of(choice, unique=True)).part for choice in choices]
    return Skills([*given, *default_skills().values()]) if given else default_skills()
