"""T5 as three graphs: its encoder, what each decoder layer reads of that, and one step of its decoder."""

from dataclasses import dataclass

import numpy as np

from hintsight.models.cpu.checkpoint import Checkpoint
from hintsight.models.cpu.graph import Graph
from hintsight.models.cpu.support import ACTIVATIONS, t5_activation

# A checkpoint may hold tied tensors under any one of their names.
_EMBEDDINGS = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight")


def write_encoder(checkpoint: Checkpoint, graph: Graph, layers: int | None = None) -> None:
    """From `ids` of one length to their vectors."""
    stack, ids = _Stack(checkpoint, graph, "encoder"), graph.input("ids", np.int64)
    states, positions = stack.embed(ids), graph.positions(ids)
    bias = stack.position_bias(positions, positions)
    for layer in range(layers or checkpoint.config["num_layers"]):
        states = stack.feed_forward(layer, 1, stack.attend_to_itself(layer, states, bias)[0])
    graph.save([stack.norm("final_layer_norm", states)])


def write_memory(checkpoint: Checkpoint, graph: Graph) -> None:
    """From the encoder's `states` to each decoder layer's keys and values, by batch, head, token and width."""
    stack, states = _Stack(checkpoint, graph, "decoder"), graph.input("states")
    parts = [stack.linear(f"block.{n}.layer.1.EncDecAttention.{own}", states) for n in stack.layers for own in "kv"]
    graph.save([graph("Transpose", graph("Reshape", own, [0, 0, stack.heads, -1]), perm=[0, 2, 1, 3]) for own in parts])


def write_step(checkpoint: Checkpoint, graph: Graph) -> None:
    """From `ids`, their `position`, the `padding` of the source, `memory` and `past`, to logits and the next `past`."""
    stack, config = _Stack(checkpoint, graph, "decoder"), checkpoint.config
    states, position = stack.embed(graph.input("ids", np.int64)), graph.input("position", np.int64)
    padding = graph.input("padding")
    memory, past = ([graph.input(f"{name}{n}") for n in range(2 * len(stack.layers))] for name in ("memory", "past"))
    bias = stack.position_bias(position, graph("Range", 0, graph("Add", position, 1), 1))
    present: list[str] = []
    for layer in stack.layers:
        states, *kept = stack.attend_to_itself(layer, states, bias, *past[2 * layer : 2 * layer + 2])
        states = stack.attend_to_source(layer, states, padding, *memory[2 * layer : 2 * layer + 2])
        states, present = stack.feed_forward(layer, 2, states), [*present, *kept]
    head = checkpoint.first_of("lm_head.weight", *_EMBEDDINGS)
    # Before transformers 5, a configuration said this by `tie_word_embeddings`.
    if config["model_type"] == "t5" and config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
        head = head * np.float32(config["d_model"] ** -0.5)
    graph.save([graph.linear(stack.norm("final_layer_norm", states), head), *present])


@dataclass
class _Stack:
    checkpoint: Checkpoint
    graph: Graph
    name: str

    @property
    def heads(self) -> int:
        return int(self.checkpoint.config["num_heads"])

    @property
    def layers(self) -> range:
        return range(self.checkpoint.config.get("num_decoder_layers") or self.checkpoint.config["num_layers"])

    def embed(self, ids: str) -> str:
        return self.graph.lookup(self.checkpoint.first_of(*_EMBEDDINGS), ids)

    def linear(self, name: str, rows: str) -> str:
        return self.graph.linear(rows, self._weight(name))

    def norm(self, name: str, states: str) -> str:
        epsilon = self.checkpoint.config.get("layer_norm_epsilon", 1e-6)
        return self.graph("SimplifiedLayerNormalization", states, self._weight(name), epsilon=epsilon)

    def attend_to_itself(self, layer: int, states: str, bias: str, *past: str) -> list[str]:
        """The states and, given a past, its keys and values with the new ones."""
        name = f"block.{layer}.layer.0"
        normed = self.norm(f"{name}.layer_norm", states)
        projected = [self.linear(f"{name}.SelfAttention.{own}", normed) for own in "qkv"]
        mixed, *present = self._attention(*projected, "", "", bias, *past, outputs=1 + len(past))
        return [self.graph("Add", states, self.linear(f"{name}.SelfAttention.o", mixed)), *present]

    def attend_to_source(self, layer: int, states: str, padding: str, keys: str, values: str) -> str:
        name = f"block.{layer}.layer.1"
        queries = self.linear(f"{name}.EncDecAttention.q", self.norm(f"{name}.layer_norm", states))
        (mixed,) = self._attention(queries, keys, values, "", "", padding)
        return self.graph("Add", states, self.linear(f"{name}.EncDecAttention.o", mixed))

    def feed_forward(self, layer: int, number: int, states: str) -> str:
        name = f"block.{layer}.layer.{number}"
        normed, dense = self.norm(f"{name}.layer_norm", states), f"{name}.DenseReluDense"
        gated = f"{self.name}.{dense}.wi_0.weight" in self.checkpoint
        hidden = self.linear(f"{dense}.wi_0" if gated else f"{dense}.wi", normed)
        hidden = self.graph(ACTIVATIONS[t5_activation(self.checkpoint.config)], hidden)
        if gated:
            hidden = self.graph("Mul", hidden, self.linear(f"{dense}.wi_1", normed))
        return self.graph("Add", states, self.linear(f"{dense}.wo", hidden))

    def position_bias(self, queries: str, keys: str) -> str:
        """By 1, head, query and key. It is looked up by distance, which counts only up to a limit."""
        graph, table = self.graph, self._weight("block.0.layer.0.SelfAttention.relative_attention_bias")
        farthest = self.checkpoint.config.get("relative_attention_max_distance", 128)
        by_distance = table[_buckets(len(table), farthest, both_ways=self.name == "encoder")].T[None]
        distances = graph("Clip", graph("Sub", keys, graph("Reshape", queries, [-1, 1])), -farthest, farthest)
        return graph("Gather", by_distance, graph("Add", distances, farthest), axis=2)

    def _attention(self, *inputs: str, outputs: int = 1) -> list[str]:
        return self.graph.several(outputs, "MultiHeadAttention", *inputs, num_heads=self.heads, scale=1.0)

    def _weight(self, name: str) -> np.ndarray:
        return self.checkpoint[f"{self.name}.{name}.weight"]


def _buckets(count: int, farthest: int, both_ways: bool) -> np.ndarray:
    """For each distance from `-farthest` to `farthest`: near ones have a bucket each, and far ones share."""
    distances, count = np.arange(-farthest, farthest + 1), count // 2 if both_ways else count
    size, exact = np.abs(distances), count // 2
    shared = exact + np.log(size.clip(min=1) / exact) / np.log(farthest / exact) * (count - exact) + 1e-6
    return np.where(size < exact, size, shared.astype(int).clip(max=count - 1)) + count * (both_ways & (distances > 0))
