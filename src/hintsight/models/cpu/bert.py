"""BERT, and the encoders that are built like it, as one graph."""

import numpy as np

from hintsight.models.cpu.checkpoint import Checkpoint
from hintsight.models.cpu.graph import Graph
from hintsight.models.cpu.support import ACTIVATIONS


def write_encoder(checkpoint: Checkpoint, graph: Graph) -> None:
    """From `ids` of one length to their vectors."""
    config, ids = checkpoint.config, graph.input("ids", np.int64)

    def linear(name: str, rows: str) -> str:
        return graph.linear(rows, checkpoint[f"{name}.weight"], checkpoint[f"{name}.bias"])

    def add_and_norm(name: str, *terms: str) -> str:
        parts = checkpoint[f"{name}.LayerNorm.weight"], checkpoint[f"{name}.LayerNorm.bias"]
        return graph("LayerNormalization", graph("Add", *terms), *parts, epsilon=config.get("layer_norm_eps", 1e-12))

    words, places, kinds = (
        checkpoint[f"embeddings.{own}_embeddings.weight"] for own in ("word", "position", "token_type")
    )
    first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    placed = graph("Gather", places[first:] + kinds[0], graph.positions(ids))
    states = add_and_norm("embeddings", graph.lookup(words, ids), placed)
    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        projected = [linear(f"{layer}.attention.self.{own}", states) for own in ("query", "key", "value")]
        mixed = graph("MultiHeadAttention", *projected, num_heads=config["num_attention_heads"])
        states = add_and_norm(f"{layer}.attention.output", states, linear(f"{layer}.attention.output.dense", mixed))
        hidden = graph(ACTIVATIONS[config.get("hidden_act", "gelu")], linear(f"{layer}.intermediate.dense", states))
        states = add_and_norm(f"{layer}.output", states, linear(f"{layer}.output.dense", hidden))
    graph.save([states])
