"""The first stage: a VLM says what is to be measured. It sees the question, and no frames."""

import json
from collections.abc import Sequence

from crossgate.answering.analysis.examples import examples_like
from crossgate.answering.analysis.grounding import check_grounded, is_spatial
from crossgate.query.constraint import Constraint
from crossgate.skills.catalog import Skills
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.spec import ConstraintSpec, problem_in, quantities_of, spec_for, spec_manual
from crossgate.vlm import Vlm

_TRIES, _MOST_QUOTED = 2, 600


def _instructions(question: str, skills: Skills) -> list[str]:
    return [
        "Do not answer the question. Say what would have to be measured in the 3D scene, as JSON.",
        spec_manual(skills),
        'The quantity is "none" if nothing can be measured. Name each object in the',
        "question's own words, with all that describes it. Leave out the fields that do not apply.",
        *(f"Question: {json.dumps(like)}\n{spec}" for like, spec in examples_like(question)),
    ]


def formalise(vlm: Vlm, question: str, options: Sequence[str], skills: Skills) -> Constraint:
    """One repair is allowed. What is returned is frozen, and nothing later can change it."""
    if not is_spatial(question, skills):
        raise Refusal(Obstacle.NOT_UNDERSTOOD, "no skill covers the whole of this question")
    prompt = "\n".join(_instructions(question, skills))
    prompt += f"\nQuestion: {json.dumps(question, ensure_ascii=False)}"
    if options:
        prompt += f"\nOptions: {json.dumps(list(options), ensure_ascii=False)}"
    for _ in range(_TRIES):
        reply = vlm.reply((), prompt, spec_for(*quantities_of(skills)).model_json_schema())
        try:
            spec = ConstraintSpec.model_validate_json(reply.text)
            if spec.quantity == "none":
                raise Refusal(Obstacle.NOT_UNDERSTOOD, "the VLM found nothing to measure in it")
            constraint = spec.as_constraint(skills, options)
            check_grounded(constraint, question, options, skills)
            return constraint
        except ValueError as error:
            problem = problem_in(error)
            said = json.dumps(reply.text[:_MOST_QUOTED], ensure_ascii=False)
            prompt += f"\nYou wrote: {said}\nThat is not valid: {problem}. Write it again."
    raise Refusal(Obstacle.NOT_FORMALISED, f"the VLM wrote no valid constraint ({problem})")
