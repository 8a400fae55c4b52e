"""The alternatives: an untrained T5 called in the plain way, through transformers or stock CTranslate2."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path

from hintsight.corpora.rows import Row
from hintsight.models.weights import plain_weights
from hintsight.settings import load_settings
from hintsight_prompts import load_prompts

Generate = Callable[[list[str]], list[str]]

_BATCH = 16
_NEW_TOKENS = 64
# Each call's prompt, and the name by which later prompts take its answer. The paper's code makes four for the chain.
_CALLS = {
    "thor": [("aspect", "aspect"), ("opinion", "opinion"), ("polarity", "opinion"), ("conclusion", "label")],
    "direct": [("direct", "label")],
    "cot": [("reasoning", "opinion"), ("conclusion", "label")],
}


def plain_generate(name: str, device: str) -> Generate:
    from transformers import AutoTokenizer

    from hintsight.models.torch_runtime import load_t5

    base = plain_weights(name).base
    network, tokenizer = load_t5(base).to(device), AutoTokenizer.from_pretrained(base)

    def generate(prompts: list[str]) -> list[str]:
        inputs = [tokenizer(batch, padding=True, return_tensors="pt").to(device) for batch in batched(prompts, _BATCH)]
        outputs = [ids for batch in inputs for ids in network.generate(**batch, max_new_tokens=_NEW_TOKENS)]
        return [tokenizer.decode(ids, skip_special_tokens=True) for ids in outputs]

    return generate


def converted_for_ctranslate2(name: str) -> Path:
    """By its own converter, in a process that takes torch out of memory when it ends."""
    weights = plain_weights(name)
    folder = load_settings().cache / "models" / f"ctranslate2-{weights.revision}"
    if not folder.exists():
        command = [sys.executable, "-P", "-m", "ctranslate2.converters.transformers", "--quantization=int8", "--force"]
        subprocess.run(
            [*command, f"--model={weights.base}", f"--output_dir={folder}.partial"], capture_output=True, check=True
        )
        Path(f"{folder}.partial").rename(folder)
    return folder


def stock_ctranslate2(name: str) -> Generate:
    import ctranslate2

    translator = ctranslate2.Translator(str(converted_for_ctranslate2(name)), compute_type="int8")
    tokenizer = plain_weights(name).tokenizer()
    ids = tokenizer.get_vocab()

    def generate(prompts: list[str]) -> list[str]:
        sources = [tokenizer.encode(prompt).tokens for prompt in prompts]
        results = translator.translate_batch(
            sources, max_batch_size=_BATCH, beam_size=1, max_decoding_length=_NEW_TOKENS
        )
        return [tokenizer.decode([ids[piece] for piece in result.hypotheses[0]]) for result in results]

    return generate


def run_calls(generate: Generate, method: str, rows: Sequence[Row]) -> list[str]:
    prompts = load_prompts("plain")
    known = [
        {"review": row.text, "target": row.target or prompts.whole_review, "options": "positive, negative or neutral"}
        for row in rows
    ]
    for task, name in _CALLS[method]:
        answers = generate([prompts.templates[task].format(**values) for values in known])
        known = [values | {name: answer} for values, answer in zip(known, answers, strict=True)]
    return [values["label"] for values in known]
