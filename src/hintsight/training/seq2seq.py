"""Teaching a T5 to answer prompts: preparing the network, batching, the loss, and saving."""

import random
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, PeftModel, get_peft_model, set_peft_model_state_dict
from safetensors.torch import load_file
from tokenizers import Tokenizer

from hintsight.models.manifest import ADAPTER, ADAPTER_SHAPE
from hintsight.models.torch_runtime import encoder_inputs, fastest_dtype, load_t5, padded
from hintsight.models.weights import Weights, read_config
from hintsight.training.int8 import freeze_in_int8
from hintsight.training.networks import mixed_precision, save_adapter

_ADAPTED = ["o", "q", "v", "wo"]
_RANK = 16
# An answer's first token carries the decision. At full weight the many that follow would drown it.
_LATER_TOKEN_WEIGHT = 0.3


class Lesson(NamedTuple):
    """A prompt and its answer. An answer that is not `whole` is only an opening, and what follows is left free."""

    prompt: str
    answer: str
    whole: bool = True


class Encoded(NamedTuple):
    source: list[int]
    answer: list[int]


def trainable_t5(
    start: Weights, full: bool, device: str, rank: int | None = None, encoder_layers: int | None = None
) -> Any:
    """An adapter keeps its rank unless one is given. A new one may take only the top `encoder_layers`."""
    # On a CPU, dropout's random numbers and the fused attention's backward pass each cost a large share of a step.
    options: dict[str, Any] = (
        {"dropout_rate": 0.0, "attn_implementation": "eager"} if device == "cpu" or not full else {}
    )
    if full:
        return load_t5(start.base, start.adapter, **options).requires_grad_().to(device)
    network = load_t5(start.base, **options).to(fastest_dtype(device))
    if network.config.dense_act_fn == "gelu_new":
        for block in network.modules():
            if hasattr(block, "act"):
                block.act = torch.nn.GELU("tanh")  # the same function, in one pass over memory
    shape = _adapter_shape(start, network.config.num_layers - encoder_layers if encoder_layers else 0)
    rank = rank or shape["r"]
    config = LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules=_ADAPTED, exclude_modules=shape.get("exclude_modules")
    )
    network = get_peft_model(network, config)
    if start.adapter:
        set_peft_model_state_dict(network, _at_rank(load_file(start.adapter / ADAPTER), rank))
    if device == "cpu":
        freeze_in_int8(network.get_encoder())
        freeze_in_int8(network.get_decoder())
    return network.to(device)


def _adapter_shape(start: Weights, left_alone: int) -> dict[str, Any]:
    if start.adapter:
        return read_config(start.adapter, ADAPTER_SHAPE)
    lower = "|".join(map(str, range(left_alone)))
    return {"r": _RANK, "exclude_modules": rf"encoder\.block\.({lower})\..*" if lower else None}


def _at_rank(adapter: dict[str, torch.Tensor], rank: int) -> dict[str, torch.Tensor]:
    """An adapter of another rank is replaced by the nearest one of this rank."""
    for name in [name for name in adapter if "lora_A" in name and len(adapter[name]) != rank]:
        twin = name.replace("lora_A", "lora_B")
        change = adapter[twin].float() @ adapter[name].float()
        left, strengths, right = torch.svd_lowrank(change, max(rank, len(adapter[name])))
        # The input side keeps its size, so that the learning rate means what it did.
        size = adapter[name].float().norm(dim=1).mean()
        adapter[name], adapter[twin] = right.T[:rank] * size, (left * strengths)[:, :rank] / size
    return adapter


def make_batches(
    lessons: Sequence[Lesson], tokenizer: Tokenizer, size: int, rng: random.Random
) -> list[tuple[Encoded, ...]]:
    """Batches of like length, so that little work goes into padding, in random order."""
    encoded = [
        Encoded(tokenizer.encode(prompt).ids, tokenizer.encode(answer, add_special_tokens=whole).ids)
        for prompt, answer, whole in lessons
    ]
    encoded.sort(key=lambda item: (len(item.answer) > 6, len(item.source)))
    cut = list(batched(encoded, size))
    rng.shuffle(cut)
    return cut


def answer_loss(network: Any, batch: Sequence[Encoded]) -> torch.Tensor:
    device = network.device
    answers = padded([item.answer for item in batch], -100, device)
    with mixed_precision(network):
        logits = network(
            **encoder_inputs([item.source for item in batch], device),
            decoder_input_ids=network.prepare_decoder_input_ids_from_labels(answers),
            use_cache=False,
        ).logits
    losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), answers.flatten(), reduction="none")
    losses = losses.view_as(answers)
    return (losses[:, 0].sum() + _LATER_TOKEN_WEIGHT * losses[:, 1:].sum()) / len(batch)


@torch.no_grad()
def mean_loss(network: Any, held_out: Sequence[Sequence[Encoded]]) -> float:
    network.eval()
    return sum(answer_loss(network, batch).item() * len(batch) for batch in held_out) / sum(map(len, held_out))


def save_t5(network: Any, tokenizer: Tokenizer, folder: Path) -> None:
    if isinstance(network, PeftModel):
        save_adapter(network, folder)
    else:
        network.save_pretrained(folder)
        tokenizer.save(str(folder / "tokenizer.json"))
