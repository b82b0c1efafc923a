"""The skills in use: those that were passed in, those installed, and the built-in ones."""

import math
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from importlib import import_module
from itertools import chain

from crossgate._errors import PluginError, first_line
from crossgate._progress import log
from crossgate._registry import Loaded, Registry, origin_of
from crossgate.context import Context
from crossgate.query.constraint import COUNT, Constraint
from crossgate.query.options import Choice
from crossgate.query.parser import parse
from crossgate.skills import builtin
from crossgate.skills.descriptions import Picker, narrowed
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal, flags_raised
from crossgate.skills.skill import Skill

SKILLS: Registry[Skill] = Registry("skill", "crossgate.skills", "measure constraint", {})
_Measure = Callable[[Context, Constraint], Evidence]


class Skills(dict[str, Skill]):
    """By name. Of two that read one question, the earlier wins."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        for skill in skills:
            if self.setdefault(skill.name, skill) is not skill:
                raise PluginError(f"Two skills are called {skill.name!r}. Rename one.")
        rules = ((rule, skill) for skill in self.values() for rule in skill.rules)
        self._rules = sorted(rules, key=lambda pair: pair[0].rank)

    @cached_property
    def _loaded(self) -> dict[str, Loaded[Skill]]:
        return {name: Loaded(skill, origin_of(skill.measure)) for name, skill in self.items()}

    @property
    def identity(self) -> dict[str, str]:
        """Of the plug-ins among them."""
        return {name: one.identity for name, one in self._loaded.items() if one.origin}

    def parse(self, question: str, choices: Sequence[Choice] = ()) -> Constraint:
        """Raises `Refusal` unless a rule accounts for every word."""
        if constraint := parse(question, [choice.text for choice in choices], self._rules):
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
        context, trust = narrowed(context, constraint, pick)
        run = solve if solve and skill.name == "other" else partial(self._run, skill)
        evidence = run(context, constraint)
        # A count can do without the reconstruction, by keeping to what one frame shows.
        is_broken = context.contract.is_broken and skill.name != COUNT
        return replace(
            evidence,
            trust=trust * evidence.trust,
            flags=(*evidence.flags, *flags_raised({QualityFlag.BROKEN_PATH: is_broken})),
            sentence=skill.state(constraint, evidence.text, evidence.bindings),
        )

    def _run(self, skill: Skill, context: Context, constraint: Constraint) -> Evidence:
        try:
            evidence = skill.measure(context, constraint)
            if self._loaded[skill.name].origin:
                check_evidence(evidence, context, constraint)
            return evidence
        except Exception as error:
            if isinstance(error, Refusal) or not self._loaded[skill.name].origin:
                raise
            why = f"the skill '{skill.name}' raised {type(error).__name__}: {first_line(error)}"
            raise Refusal(Obstacle.SKILL_FAILED, why.rstrip(".")) from error


def check_evidence(evidence: object, context: Context, constraint: Constraint) -> None:
    """What the gate relies on."""
    if not isinstance(evidence, Evidence) or evidence.constraint != constraint:
        raise TypeError("it must return Evidence with the constraint that it was given")
    if evidence.number is None and (evidence.margin is None or constraint.objective.unit):
        raise TypeError("its value must be a Python number, or else words with a margin")
    if not (math.isfinite(evidence.number or 0) and 0 <= evidence.error < math.inf):
        raise ValueError("its value and error must be finite, and its error not negative")
    if not all(0 <= x <= 1 for x in (evidence.existence, evidence.agreement, evidence.trust)):
        raise ValueError("its chances must be from 0 to 1")
    if not {one.id for one in context.instances}.issuperset(chain(*evidence.bindings.values())):
        raise ValueError("its bindings must hold the ids of the context's instances")
    if not all(isinstance(flag, QualityFlag) for flag in evidence.flags):
        raise TypeError("each of its flags must be a QualityFlag")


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
    given = [SKILLS.create(SKILLS.name_of(choice)).part for choice in choices]
    return Skills([*given, *default_skills().values()]) if given else default_skills()
