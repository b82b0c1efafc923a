"""Add the tasks that select by relations to the gate that crossgate ships."""

from benchmarks.library.files import Setup
from benchmarks.library.people import TASKS, PeopleData, relations_gate
from crossgate.gating.gate import DEFAULTS, KindFit, default_gate

_AND = "; relations: "


def run(setup: Setup) -> None:
    data = PeopleData(setup)
    sources = {
        "SQA3D and Beacon3D, on true boxes": data.written("true"),
        "SQA3D, Beacon3D and generated questions, on Transcrib3D's boxes": data.written("detected")
        | {"generated on detected": data.generated},
        "SQA3D and generated questions, on real rooms": data.on_real_rooms(),
    }
    kinds = dict(default_gate().kinds)
    for source, jobs in sources.items():
        for stack, fit in relations_gate(data.all_of(jobs), source).kinds.items():
            kept = {task: own for task, own in kinds[stack].tasks.items() if task not in TASKS}
            fitted_on = kinds[stack].fitted_on.partition(_AND)[0] + _AND + fit.fitted_on
            kinds[stack] = KindFit(fitted_on=fitted_on, tasks=kept | fit.tasks)
    DEFAULTS.write_text(default_gate().model_copy(update={"kinds": kinds}).as_json())
