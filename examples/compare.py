"""One question to each model, plain and as an agent: compare.py [MODEL ...]"""

import sys

from inquiro.agent import Agent
from inquiro.backends import choose_backend

QUESTION = "What are the mean and the total warming of the readings [18.4, 18.9, 19.7, 20.1, 20.6]?"

for name in sys.argv[1:] or ["deepseek/deepseek-r1", "openai/gpt-4.1-mini"]:
    backend = choose_backend(name)
    plain = backend.generate(QUESTION)
    result = Agent(backend, tools=["calculate"]).run(QUESTION)
    print(f"=== {name}")
    print(f"Plain reasoning: {plain.reasoning or '(none)'}")
    print(f"Plain answer, not checked: {plain.text}")
    print(f"Agent's reasoning: {result.reasoning or '(none)'}")
    print(f"Agent's run:\n{result}\n")
