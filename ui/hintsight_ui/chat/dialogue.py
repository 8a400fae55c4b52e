"""Answering one message: by rule or, with an API model, through the agent."""

from collections.abc import Sequence

from hintsight import HintsightError, limits
from hintsight.reviews import check_review, check_targets
from hintsight_ui.chat.corrections import IS_A_QUESTION, IS_A_REVIEW, take_correction
from hintsight_ui.chat.intents import Intent, read_intent
from hintsight_ui.chat.phrases import words_of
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
_LONGEST_REFUSAL = 8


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
    if grants:
        _grant(tools, grants)
        message, targets = last.pending or "", last.pending_targets
        intent = _read(tools, message, targets)
    elif last.asks and _refuses(message):
        tools.say(text="Nothing was sent. It stays on this machine.")
        return
    try:
        if last.pending and not last.asks and (which := _answers_which(message)):
            message = f"review: {last.pending}"
            intent = (
                Intent("review", last.pending) if which == IS_A_REVIEW else Intent("help", "I cannot answer that. ")
            )
            if which == IS_A_REVIEW and set(tools.remote) - set(last.shared_with):  # typed for another model
                tools.ask_first(tools.remote, "conversation")
        if targets or not _by_agent(tools, message, intent):
            _by_rule(tools, intent, targets)
    except AskFirstError as error:
        _ask_permission(tools, error.permission, message, targets)
    except HintsightError as error:
        tools.say(text=str(error))


def _read(tools: Tools, message: str, targets: Sequence[str]) -> Intent:
    if targets:
        return Intent("review", message) if message else Intent("about", topics=targets)
    return read_intent(message, list(tools.thread.findings), tools.visitor.offer.models, bool(tools.visitor.file))


def _refuses(message: str) -> bool:
    words = words_of(message)
    return len(words) <= _LONGEST_REFUSAL and bool(
        {"no", "nope", "n", "not", "don", "never", "cancel", "keep"} & {*words}
    )


def _answers_which(message: str) -> str | None:
    said = " ".join(words_of(message))
    leads = ("", "a ", "it is a ", "it s a ", "that s a ")
    return next((own for own in (IS_A_REVIEW, IS_A_QUESTION) for lead in leads if said == lead + own.split()[-1]), None)


def _by_agent(tools: Tools, message: str, intent: Intent) -> bool:
    model = tools.choice.model
    if not is_remote(model) or intent.kind in ("review", "help", "thanks"):
        return False
    if intent.kind != "unclear" and tools.thread.hidden_from([model], "conversation"):
        return False  # the rules can answer without it
    tools.ask_first([model], "conversation")
    from hintsight_ui.chat.agent import answer_by_agent  # LangGraph takes a second to import

    return answer_by_agent(tools, message, intent)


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
        case "correct" | "doubt" | "no" if tools.thread.review:
            take_correction(tools, intent)
        case "file":
            for topic in intent.topics or [""]:
                tools.query_file(topic, intent.label)
        case "unclear":
            text = "I cannot tell whether that is a review to judge or a question for me. Which is it?"
            tools.say(text=text, choices=[IS_A_REVIEW, IS_A_QUESTION], pending=intent.text)
        case "help":
            tools.say(text=intent.text + _HELP)
        case _:
            tools.say(text="Paste another review whenever you like.")


def _ask_permission(tools: Tools, permission: Permission, message: str, targets: Sequence[str]) -> None:
    what = {"review": "this review", "conversation": "this conversation", "file": "rows of the analysed file"}
    text = f"That sends {what[permission.scope]} to {' and '.join(permission.models)}, which has not seen it. May I?"
    tools.say(text=text, choices=[_YES, _NO], asks=permission, pending=message, pending_targets=list(targets))


def _grant(tools: Tools, permission: Permission) -> None:
    if permission.scope == "file" and tools.visitor.file:
        tools.visitor.file.shared_with.update(permission.models)
