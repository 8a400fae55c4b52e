"""One user of the page, and all that is theirs alone."""

import shutil
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from pydantic import SecretStr

from hintsight import Analyzer, InputError
from hintsight.bulk.analysed import AnalysedTable
from hintsight.models.names import parse_model_name
from hintsight.settings import load_settings
from hintsight.store.conversations import ConversationStore
from hintsight.store.examples import ExampleStore
from hintsight_ui.service.jobs import Job
from hintsight_ui.service.offer import Choice, Offer
from hintsight_ui.service.uploads import Upload, find_upload, keep_upload, surplus

# The set that corrections go to, and that the page follows, until another is named.
CORRECTIONS = "corrections"
_ANALYZERS_KEPT = 8


@dataclass
class AnalysedFile:
    """`shared_with` are the remote models that may see its rows."""

    upload: Upload
    table: AnalysedTable
    shared_with: set[str]


class Visitor:
    """`choice` is what the page's settings last were. The key lives only here, in memory."""

    def __init__(self, offer: Offer, home: Path) -> None:
        self.offer, self.home = offer, home
        self.examples = ExampleStore(home / "store.sqlite")
        self.conversations = ConversationStore(self.examples.path)
        self.choice = replace(offer.default, examples=offer.default.examples or CORRECTIONS)
        self.jobs: dict[str, Job] = {}
        self.file: AnalysedFile | None = None
        self._key: SecretStr | None = None
        self._analyzers: LRUCache[Choice, Analyzer] = LRUCache(_ANALYZERS_KEPT)
        self._lock = threading.Lock()

    @property
    def has_key(self) -> bool:
        return self._key is not None

    def has_key_for(self, model: str) -> bool:
        return parse_model_name(model).kind != "openai" or bool(self._key or load_settings().openai_api_key)

    def set_key(self, key: str) -> None:
        with self._lock:
            self._key = SecretStr(key.strip()) if key.strip() else None
            self._analyzers.clear()

    @property
    def busy(self) -> bool:
        return any(job.running for job in list(self.jobs.values()))

    def keep(self, received: Path) -> Upload:
        """The oldest uploads make room, unless a job may be using them."""
        upload = keep_upload(received, self.home / "uploads")
        spare = [own for own in surplus(self.home / "uploads") if not (self.file and own == self.file.upload.folder)]
        if spare and self.busy:
            shutil.rmtree(upload.folder, ignore_errors=True)
            raise InputError("There is no room for another upload while a job runs. Wait for it, or cancel it.")
        for folder in spare:
            shutil.rmtree(folder, ignore_errors=True)
        return upload

    def upload(self, key: str | None) -> Upload | None:
        return find_upload(key, self.home / "uploads") if key else None

    def forget_expired_file(self) -> None:
        if self.file and not self.file.upload.folder.exists():
            self.file = None

    def analyzer(self, choice: Choice) -> Analyzer:
        """The same one for the same choice, with its examples already embedded."""
        choice = self._as_taught(choice)
        with self._lock:
            if choice not in self._analyzers:
                self._analyzers[choice] = self.new_analyzer(choice)
            return self._analyzers[choice]

    def new_analyzer(self, choice: Choice, **options: Any) -> Analyzer:
        if not all(map(self.has_key_for, self.offer.remote(choice))):
            raise InputError("OpenAI needs a key. Type one under Settings, or start the server with OPENAI_API_KEY.")
        return self.offer.analyzer(self._as_taught(choice), api_key=self._key, example_store=self.examples, **options)

    def _as_taught(self, choice: Choice) -> Choice:
        """A set has no effect until it has an example."""
        return choice if choice.examples and choice.examples in self.examples.sets() else replace(choice, examples=None)
