"""The token encoder as a network in training."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file

from hintsight.corpora.tagged import Tagged
from hintsight.errors import ModelError
from hintsight.models.encoder import BEGINS, CONTINUES, HEADS, OUTSIDE, TokenEncoder, words_in
from hintsight.models.pieces import Cutter, Piece
from hintsight.models.torch_runtime import TorchEncoder, encoder_inputs, fastest_dtype, load_network
from hintsight.models.weights import Weights, is_t5
from hintsight.training.networks import mixed_precision, save_adapter

_RANK = 32
# How much one decision of each head counts. A text has many words and few targets.
_HEAD_WEIGHTS = {"boundary": 0.6, "label": 1.0, "view": 0.6, "implicit": 0.3}


class Item(NamedTuple):
    """For each head, the groups of words that it reads, each with its right answer."""

    pieces: list[Piece]
    answers: dict[str, list[tuple[list[int], int]]]

    @property
    def length(self) -> int:
        return max((len(piece.ids) for piece in self.pieces), default=0)


class Tagger(torch.nn.Module):
    def __init__(self, start: Weights, labels: Sequence[str], device: str) -> None:
        super().__init__()
        if is_t5(start.base):
            raise ModelError(f"{start.base_name} is a T5. Name an encoder, such as hf:FacebookAI/xlm-roberta-base.")
        network = load_network(transformers.AutoModel, start.base, attn_implementation="eager").to(
            fastest_dtype(device)
        )
        if start.adapter:
            self.backbone = PeftModel.from_pretrained(network, start.adapter, is_trainable=True, torch_device="cpu")
        else:
            linear = [name for name, part in network.named_modules() if isinstance(part, torch.nn.Linear)]
            adapted = sorted({".".join(name.split(".")[-2:]) for name in linear if "pooler" not in name})
            self.backbone = get_peft_model(network, LoraConfig(r=_RANK, lora_alpha=_RANK, target_modules=adapted))
        self.labels, self.cutter = tuple(labels), Cutter(start)
        sizes = {"boundary": 3, "label": len(labels), "view": len(labels), "implicit": 2}
        width = network.config.hidden_size
        self.heads = torch.nn.ModuleDict({name: torch.nn.Linear(width, size) for name, size in sizes.items()})
        self.taught: set[str] = set()
        if start.adapter and start.manifest:
            learnt = load_file(start.adapter / HEADS)
            same_labels = start.manifest.labels == self.labels
            self.taught = {key.split(".")[0] for key in learnt} - (set() if same_labels else {"label", "view"})
            self.heads.load_state_dict(
                {k: v for k, v in learnt.items() if k.split(".")[0] in self.taught}, strict=False
            )
        # Never put in training mode: on a CPU, dropout's random numbers cost a large share of a step.
        self.to(device).eval()

    def item(self, text: Tagged) -> Item:
        pieces = self.cutter.cut(text.text)
        words = [word for piece in pieces for word in piece.words]
        answers, boundaries = defaultdict(list), [OUTSIDE] * len(words)
        for head, tags in (("label", text.tags), ("view", text.views)):
            for tag, group in [(tag, group) for tag in tags if (group := words_in(words, [tag.span]))]:
                if tag.label in self.labels:
                    answers[head].append((group, self.labels.index(tag.label)))
                if tag.implicit is not None:
                    answers["implicit"].append((group, int(tag.implicit)))
                if head == "label":
                    boundaries[group[0] : group[-1] + 1] = [BEGINS, *[CONTINUES] * (len(group) - 1)]
        if text.complete and words:
            answers["boundary"] = [([index], answer) for index, answer in enumerate(boundaries)]
        return Item(pieces, answers)

    def loss(self, batch: Sequence[Item]) -> torch.Tensor:
        device, pieces = self.backbone.device, [piece for item in batch for piece in item.pieces]
        with mixed_precision(self):
            states = self.backbone(**encoder_inputs([piece.ids for piece in pieces], device)).last_hidden_state
        rows = [row for row, piece in enumerate(pieces) for _ in piece.firsts]
        words = states[rows, [first for piece in pieces for first in piece.firsts]].float()
        shifts = (
            torch.tensor([0, *(sum(len(piece.words) for piece in item.pieces) for item in batch)]).cumsum(0).tolist()
        )
        total = torch.zeros((), device=device)
        for head, weight in _HEAD_WEIGHTS.items():
            asked = [(shift, *own) for item, shift in zip(batch, shifts, strict=False) for own in item.answers[head]]
            if asked:
                members = torch.tensor([shift + index for shift, group, _ in asked for index in group], device=device)
                opens = torch.tensor([0, *(len(group) for _, group, _ in asked[:-1])], device=device).cumsum(0)
                logits = self.heads[head](torch.nn.functional.embedding_bag(members, words, opens))
                right = torch.tensor([answer for *_, answer in asked], device=device)
                total = total + weight * torch.nn.functional.cross_entropy(logits, right, reduction="sum")
        return total / len(batch)

    def as_encoder(self) -> TokenEncoder:
        heads = {name: tensor.cpu().numpy() for name, tensor in self._taught_heads().items()}
        return TokenEncoder("encoder", "", self.labels, self.cutter, TorchEncoder(self.backbone), heads)

    def save(self, folder: Path) -> None:
        save_adapter(self.backbone, folder)
        save_file({name: tensor.half() for name, tensor in self._taught_heads().items()}, folder / HEADS)

    def _taught_heads(self) -> dict[str, Any]:
        """A head that no text has taught would only guess."""
        return {name: tensor for name, tensor in self.heads.state_dict().items() if name.split(".")[0] in self.taught}
