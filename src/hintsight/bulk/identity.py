"""A digest of everything that an analyzer's answers depend on, so that a stored one is never stale."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import hintsight_prompts
from hintsight.analyzer import Analyzer
from hintsight.errors import InputError
from hintsight.models.load import find_weights
from hintsight.models.names import SHIPPED, parse_model_name
from hintsight.orchestrator.team import Lazy
from hintsight.settings import load_settings

_LARGEST_FILE_READ = 50_000_000


def identity_of(analyzer: Analyzer) -> str:
    return f"{setup_of(analyzer)} {analyzer.teacher and analyzer.teacher.revision()}"


def setup_of(analyzer: Analyzer) -> str:
    """All but the state of its examples."""
    team, settings = analyzer.team, load_settings()
    parts = [
        _folder_digest(SHIPPED.parent),  # the code and the shipped weights
        _folder_digest(Path(hintsight_prompts.__file__).parent / "templates"),
        [model and _model_stamp(model) for model in (team.main, team.senior, *team.standbys[:1], team.encoder)],
        (settings.openai_model, settings.openai_base_url, settings.api_reasoning_tokens) if analyzer.remote else None,
        replace(analyzer.policy, capped=False),
        (analyzer.discover, analyzer.seed, analyzer.examples, settings.sentence_model),
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _model_stamp(model: Lazy[Any]) -> Any:
    """Without loading it, where the name is enough."""
    try:
        parsed = parse_model_name(model.name)
    except InputError:
        return model.name, model().revision
    if parsed.kind == "hf":
        return model.name, find_weights(model.name).revision
    return model.name, None if parsed.remote or model.name == "local" else _folder_digest(Path(parsed.source))


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(own for own in folder.rglob("*") if own.is_file() and own.suffix != ".pyc"):
        about = file.stat()
        digest.update(file.read_bytes() if about.st_size < _LARGEST_FILE_READ else str(about.st_mtime_ns).encode())
    return digest.hexdigest()
