"""The alternatives: an untrained T5 called in the plain way, through transformers or stock CTranslate2."""

from collections.abc import Callable, Sequence

from hintsight.corpora.rows import Row
from hintsight.models.conversion import converted
from hintsight.models.weights import plain_weights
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


def plain_generate(name: str) -> Generate:
    from transformers import AutoTokenizer

    from hintsight.models.torch_runtime import load_t5

    base = plain_weights(name).base
    network, tokenizer = load_t5(base), AutoTokenizer.from_pretrained(base)

    def generate(prompts: list[str]) -> list[str]:
        batches = [prompts[first : first + _BATCH] for first in range(0, len(prompts), _BATCH)]
        inputs = [tokenizer(batch, padding=True, return_tensors="pt") for batch in batches]
        outputs = [ids for batch in inputs for ids in network.generate(**batch, max_new_tokens=_NEW_TOKENS)]
        return [tokenizer.decode(ids, skip_special_tokens=True) for ids in outputs]

    return generate


def stock_ctranslate2(name: str) -> Generate:
    import ctranslate2

    weights = plain_weights(name)
    translator, tokenizer = ctranslate2.Translator(str(converted(weights)), compute_type="int8"), weights.tokenizer()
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
