"""What geometry makes of a question, before the gate or any VLM sees it."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossgate._errors import CrossgateError
from crossgate.answering.analysis import Analyst
from crossgate.context import Context
from crossgate.operators.recording import recording
from crossgate.perception.siglip import learn_names
from crossgate.query.constraint import REFERENT, Constraint
from crossgate.query.options import Choice
from crossgate.query.reading import situated
from crossgate.query.selection import Viewer
from crossgate.skills.catalog import Skills
from crossgate.skills.choosing import choose_option
from crossgate.skills.descriptions import kinds_to_search
from crossgate.skills.evidence import Evidence, Obstacle, Refusal
from crossgate.skills.open_vocabulary import names_to_encode
from crossgate.vocabulary.names import describes


@dataclass(frozen=True)
class Measured:
    constraint: Constraint | None
    evidence: Evidence | None = None
    skill_answer: str | None = None
    refusal: Refusal | None = None
    """Why there is no evidence."""
    by_vlm: bool = False
    """Whether a VLM wrote the constraint."""
    operators: tuple[str, ...] = ()
    referent: Evidence | None = None
    """Which object is meant, if the rest of the question is for the eye."""
    options: int = 0
    """How many the question offers."""


def read_question(
    text: str,
    choices: Sequence[Choice],
    skills: Skills,
    analyst: Analyst | None = None,
    viewer: Viewer | None = None,
) -> Constraint | Refusal:
    """By the grammar or, where that does not cover it, by the VLM."""
    try:
        return skills.parse(text, choices, viewer)
    except Refusal as refusal:
        return analyst.read(text, [choice.text for choice in choices]) if analyst else refusal


def names_to_search(constraint: Constraint) -> set[str]:
    """The objects that it names, and the kinds that it describes."""
    return set(constraint.names).union(*map(kinds_to_search, constraint.names))


def _encode_new_names(constraint: Constraint, context: Context) -> None:
    if not context.has_open_vocabulary:
        return
    try:
        learn_names(names_to_encode(context, sorted(names_to_search(constraint))))
    except CrossgateError as error:
        why = f"a new name could not be encoded ({str(error).rstrip('.')})"
        raise Refusal(Obstacle.NOT_SEARCHED, why) from error


def measure_question(
    text: str,
    choices: Sequence[Choice],
    context: Context,
    skills: Skills,
    analyst: Analyst | None = None,
    given: Constraint | Refusal | None = None,
    viewer: Viewer | None = None,
) -> Measured:
    """`given` is a constraint that needs no reading, or why the context holds nothing."""
    if isinstance(given, Refusal):
        read = read_question(text, choices, skills, viewer=viewer)
        return Measured(read if isinstance(read, Constraint) else None, refusal=given)
    options = [choice.text for choice in choices]

    def run(constraint: Constraint | Refusal, *, by_vlm: bool) -> Measured:
        if isinstance(constraint, Refusal):
            return Measured(None, refusal=constraint)
        if by_vlm or given:
            constraint = situated(constraint, "" if given else text, viewer)
        try:
            _encode_new_names(constraint, context)
            with recording() as ran:
                if analyst:
                    evidence = analyst.measure(context, constraint, text, options, by_vlm=by_vlm)
                else:
                    evidence = skills.measure(context, constraint)
                answer, skill = evidence.text, skills[constraint.objective.quantity]
                if skill.name == REFERENT:
                    why = "geometry can say only which object is meant"
                    refusal = Refusal(Obstacle.ONLY_LOCATED, why)
                    return Measured(constraint, refusal=refusal, by_vlm=by_vlm, referent=evidence)
                if choices:
                    choice, evidence = choose_option(evidence, choices, skill)
                    answer = choice.letter
            return Measured(
                constraint, evidence, answer, None, by_vlm, tuple(ran), None, len(choices)
            )
        except Refusal as refusal:
            return Measured(constraint, refusal=refusal, by_vlm=by_vlm)

    by_rules = run(given or read_question(text, choices, skills, viewer=viewer), by_vlm=False)
    # A rule takes words that it does not know for part of a name, as in "the fridge reach".
    unknown = by_rules.refusal and by_rules.refusal.name
    misread = unknown and describes(unknown, context.contract.searched)
    if analyst is None or given or (by_rules.constraint and not misread):
        return by_rules
    second = run(analyst.read(text, options), by_vlm=True)
    vlm_failed = second.refusal and second.refusal.obstacle is Obstacle.VLM_FAILED
    return by_rules if by_rules.constraint and not (second.evidence or vlm_failed) else second
