"""Answering reviews on Ray Data, with one analyzer in each worker."""

import json
import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hintsight.analyzer import Analyzer
from hintsight.bulk.engine import Answered, answers
from hintsight.bulk.identity import setup_of
from hintsight.bulk.ledger import Fields
from hintsight.errors import HintsightError, InputError
from hintsight.spool import Spool
from hintsight.store import AnswerStore
from hintsight.store.examples import Example, ExampleStore

LOCAL = "local"
_REVIEWS_IN_A_BLOCK = 32
_MOST_CORES_A_WORKER = 4


class _Worker:
    def __init__(self, options: dict[str, Any], setup: str, examples: Sequence[Example], cores: int) -> None:
        os.environ["LOKY_MAX_CPU_COUNT"] = str(cores)  # what the CPU runtime sizes its threads by
        self._scratch = tempfile.TemporaryDirectory()
        # The user's examples are not on this machine, so they get a store of their own.
        store = AnswerStore(Path(self._scratch.name) / "store.sqlite" if examples else None)
        if examples:
            ExampleStore(store.path).add(options["examples"], examples)
        self._analyzer = Analyzer(**options, store=store)
        self._matches = setup_of(self._analyzer) == setup

    def __call__(self, block: dict[str, Any]) -> dict[str, list[str]]:
        """An error travels as data, since one that is raised would reach the user as Ray's traceback."""
        try:
            if not self._matches:  # its answers would be stored as this machine's
                raise HintsightError(
                    "Its Hintsight, models or settings differ from this machine's. Make them the same."
                )
            outcome = {"answered": answers(self._analyzer, [json.loads(review) for review in block["review"]])}
            return {"outcome": [json.dumps(outcome)]}
        except HintsightError as error:
            return {"outcome": [json.dumps({"error": str(error)})]}


def on_ray(address: str, analyzer: Analyzer, reviews: Spool[Fields]) -> Iterator[Answered]:
    """Ray starts a killed worker again, and gives it the block that was lost."""
    if analyzer.policy.capped:
        raise InputError("Ray's workers cannot share a spending cap. Leave out --ray or --max-cost.")
    ray = _connected(address)
    try:
        resources = ray.cluster_resources()
        gpus = 0 if analyzer.options["device"] == "cpu" or analyzer.remote else int(resources.get("GPU", 0))
        cores = min(max(int(resources["CPU"]) // 2, 1), _MOST_CORES_A_WORKER)
        blocks = -(-len(reviews) // _REVIEWS_IN_A_BLOCK)
        examples = analyzer.teacher.examples() if analyzer.teacher else []
        rows = ray.data.from_items([{"review": json.dumps(own)} for own in reviews], override_num_blocks=blocks)
        outcomes = rows.map_batches(
            _Worker,
            batch_size=None,
            fn_constructor_args=(analyzer.options, setup_of(analyzer), examples, cores),
            compute=ray.data.ActorPoolStrategy(size=min(gpus or int(resources["CPU"]) // cores, blocks)),
            num_cpus=cores,
            num_gpus=int(gpus > 0),
        )
        for row in outcomes.iter_rows():
            outcome = json.loads(row["outcome"])
            if "error" in outcome:
                raise HintsightError(f"A Ray worker says: {outcome['error']}")
            yield outcome["answered"]
    finally:
        ray.shutdown()


def _connected(address: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray on loopback
    try:
        import ray
        import ray.data
    except ImportError:
        raise InputError("Ray is not installed. Install Hintsight with its extra: pip install '.[ray]'.") from None
    try:
        # Even with the dashboard and usage statistics off, that server asks cloud metadata addresses where it runs.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Cannot reach Ray at {address} ({error}). Check the address, or give none.") from None
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    ray.data.DataContext.get_current().enable_progress_bars = False
    return ray
