"""The methods, as chains of steps."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import cast

from langsmith import tracing_context

from hintsight.methods.steps import Case, Step, answer_step, label_step
from hintsight.models.protocol import AepModel, Model


def thor(model: Model, votes: int) -> Step:
    """Three-hop reasoning with self-consistency (Fei et al. 2023, sections 2.1 and 2.2)."""
    return (
        answer_step(model, "aspect", "aspect", votes)
        | answer_step(model, "opinion", "opinion", votes)
        | label_step(model, "polarity")
    )


def direct(model: Model, votes: int) -> Step:
    """One prompt, asked once."""
    return label_step(model, "direct")


def cot(model: Model, votes: int) -> Step:
    """Zero-shot chain of thought: one free answer to "Let's think step by step", then the label."""
    return answer_step(model, "opinion", "reasoning", 1) | label_step(model, "conclusion")


def aep(model: Model, votes: int) -> Step:
    from hintsight.methods.aep.chain import aep_step  # scikit-learn takes a second to import

    return aep_step(cast(AepModel, model))


METHODS: dict[str, Callable[[Model, int], Step]] = {"thor": thor, "direct": direct, "cot": cot, "aep": aep}


def run_chain(chain: Step, cases: list[Case]) -> list[Case]:
    with untraced():
        return chain.invoke(cases)


def untraced() -> AbstractContextManager[None]:
    """An inherited LANGSMITH_TRACING would otherwise upload every review."""
    for obsolete in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):  # with tracing off, these make LangChain raise
        os.environ.pop(obsolete, None)
    return tracing_context(enabled=False)
