"""The same cases as an Inspect AI task, with its cache on."""

import json

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate


@scorer(metrics=[accuracy()])
def any_finding() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        found = bool(json.loads(state.output.completion)["findings"])
        return Score(value=CORRECT if str(found) == target.text else INCORRECT)

    return score


@task
def owasp() -> Task:
    cases = json_dataset("cases.jsonl")
    return Task(dataset=cases, solver=generate(cache=True), scorer=any_finding())
