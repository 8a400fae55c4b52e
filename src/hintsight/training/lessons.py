"""Turning labelled rows into prompts and answers: one task for each row."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from hintsight.corpora.rows import Row
from hintsight.findings import ABSENT
from hintsight.methods.question import Question, pose
from hintsight.models.local import LocalModel
from hintsight.models.protocol import Generation
from hintsight.text.words import is_negated
from hintsight.training.seq2seq import Lesson
from hintsight_prompts import PromptSet

# The chance of each task. `own` ones continue from the model's own answers: they are reasoning revising.
_WORKED_TASKS = {"aspect": 22, "opinion": 40, "direct": 22, "polarity": 6, "evidence": 3}
_WORKED_REVISING = {"own polarity": 8, "own opinion": 6}
_LABELLED_TASKS = {"direct": 36}
_LABELLED_REVISING = {"own polarity": 32, "own opinion": 26, "own revise_aspect": 6}
_ABSENT_ANSWERS = {"aspect": "none", "opinion": "the review does not speak of it"}


@dataclass
class _Draw:
    row: Row
    question: Question
    task: str
    own: bool
    answers: dict[str, str] = field(default_factory=dict)


def question_for(model: LocalModel, row: Row) -> Question:
    """Of a long review's windows, the first: a label alone does not tell which of them earned it."""
    return pose(model, row.text, row.target, row.start)[0]


def draw_lessons(model: LocalModel, rows: Sequence[Row], revising: bool, rng: random.Random) -> list[Lesson]:
    draws = [_draw(model, row, revising, rng) for row in rows]
    _ask(model, "aspect", [draw for draw in draws if draw.own])
    _ask(model, "opinion", [draw for draw in draws if draw.own and draw.task == "polarity"])
    return [_lesson(model, draw) for draw in draws]


def _draw(model: LocalModel, row: Row, revising: bool, rng: random.Random) -> _Draw:
    written = _written_answers(model, row)
    if "opinion" in written:
        chances = _WORKED_TASKS | (_WORKED_REVISING if revising else {})
    else:
        chances = _LABELLED_TASKS | (_LABELLED_REVISING if revising else {})
        chances |= {"aspect": 6, "opinion": 6} if row.aspect else {}
    (task,) = rng.choices(list(chances), list(chances.values()))
    if task == "evidence" and not row.evidence:
        task = "direct"
    return _Draw(row, question_for(model, row), task.removeprefix("own "), task.startswith("own "), written)


def _written_answers(model: LocalModel, row: Row) -> dict[str, str]:
    given = _ABSENT_ANSWERS if row.label == ABSENT else {"aspect": row.aspect or "", "opinion": row.opinion or ""}
    answers = {name: model.clean(text).strip() for name, text in given.items() if text}
    if "opinion" in answers:
        answers["opinion"] = f"{model.prompts.stance_words[row.label]}: {answers['opinion']}"
    return answers


def _ask(model: LocalModel, hop: str, draws: Sequence[_Draw]) -> None:
    prompts = [draw.question.prompt(model, hop, **draw.answers) for draw in draws]
    # Opinions are sampled as they are for votes, so that the last hop learns how far to trust one.
    ask = model.sample if hop == "opinion" else model.generate
    generations: list[Generation] = ask(prompts, 1, model.prompts.max_tokens[hop])
    for draw, generation in zip(draws, generations, strict=True):
        draw.answers[hop] = generation.ballots[0].text or ""


def _lesson(model: LocalModel, draw: _Draw) -> Lesson:
    row, words = draw.row, model.prompts
    prompt = draw.question.prompt(model, draw.task, **draw.answers)
    if draw.task == "evidence":
        return Lesson(prompt, model.clean(row.evidence or "").strip())
    if draw.task in draw.answers:
        return Lesson(prompt, draw.answers[draw.task])
    if draw.task == "opinion":
        opening = f"{words.stance_words[row.label]}:"
        # Marked opinion words leave out their negation ("good" for "not good"), so those cannot stand as a verdict.
        if row.verdict and row.label != "neutral" and not is_negated(row.text):
            opening += f" {model.clean(row.verdict).strip()}"
        return Lesson(prompt, opening, whole=False)
    return label_lesson(words, prompt, row)


def label_lesson(words: PromptSet, prompt: str, row: Row) -> Lesson:
    answer = words.label_words[row.label]
    if row.implicit is not None:
        answer += " " + words.implicit_words["implicit" if row.implicit else "explicit"]
    return Lesson(prompt, answer, whole=False)
