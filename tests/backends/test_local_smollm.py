"""The local backend on a real model, which is small enough to run anywhere."""

import pytest

from inquiro.agent import Agent, Limits, Replied
from inquiro.backends.local import Local

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.model(MODEL)
A = "[10.0, 10.3, 9.73, 9.11, 9.55, 9.01, 10.06, 11.34, 9.51]"
B = "[11.26, 12.59, 12.43, 12.13, 10.88, 11.96, 12.83, 10.39, 11.45]"


@pytest.fixture(scope="module")
def backend():
    return Local(MODEL, device="cpu")


def calls(result):
    replies = [event.reply for event in result.events if isinstance(event, Replied)]
    return [call.name for reply in replies for call in reply.calls]


@pytest.mark.parametrize(
    "question",
    [
        f"Do A = {A} and B = {B} come from one distribution?",
        f"Are {A} and {B} drawn from the same distribution?",
        f"Run a KS test on control: {A} and treated: {B}.",
        f"I measured {A[1:-1]} yesterday and {B[1:-1]} today. Is there a difference?",
        f"¿Provienen x = {A} e y = {B} de la misma distribución?",
    ],
    ids=["labelled", "unlabelled", "imperative", "bare", "spanish"],
)
def test_two_samples_get_the_real_test_and_the_right_verdict(backend, question):
    result = Agent(backend, ["ks_test"]).run(question)
    assert (result.stop_reason, calls(result)) == ("answered", ["ks_test"])
    assert "D = 0.8888889, p = 0.000740436" in result.answer
    assert "come from different distributions" in result.answer
    assert "not" not in result.answer.lower().split()
    assert result.claims
    assert all(claim.supported for claim in result.claims)
    assert result.usage.cost == 0


def test_a_follow_up_gets_its_own_call_and_the_other_verdict(backend):
    agent = Agent(backend, ["ks_test"])
    first = agent.run(f"Do A = {A} and B = {B} come from one distribution?")
    result = agent.run("And C = [8, 9, 7, 6] against D = [7.5, 10, 11, 5]?", after=first)
    assert "p = 0.771" in result.answer
    assert "not significant" in result.answer.lower()


def test_a_lone_list_is_not_compared_with_itself(backend):
    agent = Agent(backend, ["ks_test"], limits=Limits(steps=2, reply_tokens=4))
    assert not calls(agent.run(f"Is A = {A} normal?"))


def test_a_users_own_function_is_called_and_reported(backend):
    def add(a: float, b: float) -> float:
        """Add two numbers."""
        return a + b

    assert Agent(backend, [add]).run("What is 12.5 plus 30?").answer == "42.5"


def test_the_greedy_text_is_that_of_generate(backend):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    question = "A buoy at 18.4 °C drifted north. Why might its next reading be lower?"
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    inputs = tokenizer.apply_chat_template(
        [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt"
    )
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    tokens = model.generate(**inputs, max_new_tokens=24)[0, inputs["input_ids"].shape[1] :]
    reply = backend.generate(question, max_tokens=24)
    assert (reply.text, reply.finish) == (tokenizer.decode(tokens), "length")


def test_a_restatement_that_is_cut_off_goes_on_where_it_stopped(backend):
    def log() -> str:
        """Read the log."""
        return (
            "The buoy off Tarifa broke from its mooring on 16 February, drifted east through the "
            "strait for two days, and was recovered by a fishing boat near Ceuta."
        )

    result = Agent(backend, [log], limits=Limits(reply_tokens=28)).run("What happened?")
    assert (result.stop_reason, result.answer) == ("answered", log())
