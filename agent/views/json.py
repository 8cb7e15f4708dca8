"""A result as one JSON object."""

import json

from inquiro.agent.result import Result
from inquiro.agent.views import phrases


def render(result: Result) -> str:
    calls = [
        vars(c.call) | {"status": c.status, "text": c.output.text, "data": c.output.data}
        for c in result.calls
    ]
    fields = {
        "run_id": result.run_id,
        "model": result.started.model,
        "question": result.question,
        "answer": result.answer,
        "stop_reason": result.stop_reason,
        "message": result.message,
        "checked": result.checked,
        "claims": result.claims,
        "sources": result.sources,
        "references": [phrases.reference(source) for source in result.references],
        "calls": calls,
        "pending": result.pending,
        "reasoning": result.reasoning,
        "steps": result.steps,
        "usage": result.usage,
    }
    return json.dumps(fields, indent=2, default=vars)
