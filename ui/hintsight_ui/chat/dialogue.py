"""Answering one message: by rule or, with an API model, through the agent."""

from collections.abc import Sequence

from hintsight import HintsightError, InputError, limits
from hintsight.findings import POLARITIES
from hintsight.reviews import check_review, check_targets
from hintsight_ui import wording
from hintsight_ui.chat.intents import IS_A_QUESTION, IS_A_REVIEW, Intent, read_intent
from hintsight_ui.chat.thread import Permission, Turn
from hintsight_ui.chat.tools import AskFirstError, Tools
from hintsight_ui.service.offer import is_remote

MOST_TURNS = 1000
SUGGESTIONS = ("Why?", "How sure are you?", "Ask the other model")
_YES, _NO = "Yes, send it", "No, keep it here"
_HELP = (
    "Paste a review, and I say how it feels about each thing in it. Then ask “what about the price?”, “why?”, "
    "“how sure are you?” or “ask the other model”, or correct me with “no, that’s negative”. Once a file is analysed, "
    "ask “what does the file say about delivery?”."
)
_MOST_CHOICES = 12


def check_message(message: str, targets: Sequence[str], turns: int) -> str:
    """Before anything is stored. With targets, the message may be empty: they are then judged in the last review."""
    limits.check_limit(turns + 1, MOST_TURNS, "turns in a conversation", "Start a new one.")
    check_targets(targets)
    return check_review(message).text if message.strip() or not targets else ""


def respond(tools: Tools, message: str, targets: Sequence[str] = ()) -> None:
    """Every outcome, an error too, is said in the conversation."""
    last = tools.thread.turns[-1] if tools.thread.turns else Turn()
    intent = _read(tools, message, targets)
    grants = last.asks if intent.kind == "yes" else None
    about = f"\n(about: {', '.join(targets)})" if targets else ""
    tools.say(role="user", text=(message + about).strip(), grants=grants)
    try:
        if grants:
            _grant(tools, grants)
            message, targets = last.pending or "", last.pending_targets
            intent = _read(tools, message, targets)
        elif last.asks and intent.kind == "no":
            tools.say(
                text="Nothing was sent. To go on, choose a local model under Settings, or start a new conversation."
            )
            return
        elif last.pending and not last.asks and intent.kind != "about" and _answers_which(message):
            is_review = _answers_which(message) == IS_A_REVIEW
            intent = Intent("review", last.pending) if is_review else Intent("help", "I cannot answer that one. ")
        if intent.kind == "review" or targets or not _by_agent(tools, message, intent):
            _by_rule(tools, intent, targets)
    except AskFirstError as error:
        _ask_permission(tools, error.permission, message, targets)
    except HintsightError as error:
        tools.say(text=str(error))


def _read(tools: Tools, message: str, targets: Sequence[str]) -> Intent:
    if targets:
        return Intent("review", message) if message else Intent("about", topics=targets)
    return read_intent(message, list(tools.thread.findings), tools.visitor.offer.models)


def _answers_which(message: str) -> str | None:
    words = message.casefold().strip(" .!").replace("’", "'")
    for answer in (IS_A_REVIEW, IS_A_QUESTION):
        if words in (lead + answer.split()[-1] for lead in ("", "a ", "it is a ", "it's a ", "its a ")):
            return answer
    return None


def _by_agent(tools: Tools, message: str, intent: Intent) -> bool:
    if not is_remote(tools.choice.model) or intent.kind in ("help", "thanks"):
        return False
    from hintsight_ui.chat.agent import answer_by_agent  # LangGraph takes a second to import

    tools.ask_first([tools.choice.model], "conversation")
    return answer_by_agent(tools, message)


def _by_rule(tools: Tools, intent: Intent, targets: Sequence[str]) -> None:
    match intent.kind:
        case "review":
            tools.analyse(intent.text, targets)
        case "about":
            tools.look_at([*intent.names, *intent.topics])
        case "why" | "sure":
            tools.explain(intent.names, "reasons" if intent.kind == "why" else "confidence")
        case "other":
            tools.compare(intent.names, intent.model)
        case "correct":
            _correct(tools, intent)
        case "file":
            for topic in intent.topics or [""]:
                tools.query_file(topic, intent.label)
        case "unclear":
            text = "I cannot tell whether that is a review to judge or a question for me. Which is it?"
            tools.say(text=text, choices=[IS_A_REVIEW, IS_A_QUESTION], pending=intent.text)
        case "no" if tools.thread.review:
            _correct(tools, intent)
        case "help":
            tools.say(text=intent.text + _HELP)
        case _:
            tools.say(text="Paste another review whenever you like.")


def _correct(tools: Tools, intent: Intent) -> None:
    """Asks for what is missing. Each choice is a whole correction, so nothing has to be remembered."""
    names, findings = intent.names or tools.thread.focus, tools.thread.findings
    if intent.label and not intent.names:  # nobody corrects a finding to what it already is
        names = [name for name in names if findings[name].label != intent.label] or names
    if len(names) == 1 and intent.label:
        tools.teach(names[0], intent.label)
        return
    labels = [intent.label] if intent.label else POLARITIES
    pairs = [(name, label) for name in names for label in labels if intent.label or label != findings[name].label]
    if not pairs:
        raise InputError("There is no review to correct yet. Paste one first.")
    choices = [f"No, “{name}” is {wording.spoken(label)}" for name, label in pairs[:_MOST_CHOICES]]
    tools.say(text="Which one do you mean?" if intent.label else "What should it be?", choices=choices)


def _ask_permission(tools: Tools, permission: Permission, message: str, targets: Sequence[str]) -> None:
    what = {"review": "this review", "conversation": "this conversation", "file": "rows of the analysed file"}
    text = f"That sends {what[permission.scope]} to {' and '.join(permission.models)}, which has not seen it. May I?"
    tools.say(text=text, choices=[_YES, _NO], asks=permission, pending=message, pending_targets=list(targets))


def _grant(tools: Tools, permission: Permission) -> None:
    if permission.scope == "file" and tools.visitor.file:
        tools.visitor.file.shared_with.update(permission.models)
