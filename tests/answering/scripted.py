"""A VLM that reads the known questions rightly, and otherwise says what a test gives it."""

import json
import re

from crossgate.answering.analysis.probes import PROBES


def script(vllm, *replies, knows_probes=True):
    """Gives the list that each of the other prompts is added to."""
    waiting, prompts = list(replies), []

    def write(form, prompt):
        question = re.findall("^Question: (.*)", prompt, re.MULTILINE)[-1:]
        if question and (asked := json.loads(question[0])) in PROBES:
            known = PROBES[asked] or {"quantity": "none", "objects": []}
            return json.dumps(known) if knows_probes else "{}"
        prompts.append(prompt)
        reply = waiting.pop(0)
        return reply if isinstance(reply, str) else json.dumps(reply)

    vllm.write = write
    return prompts
