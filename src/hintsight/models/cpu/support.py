"""Which models the graphs are written for. Any other runs in torch, on a CPU too."""

from typing import Any

from hintsight.models.manifest import ADAPTER_SHAPE
from hintsight.models.weights import Weights, read_config

START, END = 0, 1
ACTIVATIONS = {"relu": "Relu", "gelu": "Gelu", "gelu_new": "FastGelu", "gelu_pytorch_tanh": "FastGelu"}
_ENCODERS = ("bert", "roberta", "xlm-roberta", "camembert")
_NOT_PLAIN_LORA = ("use_rslora", "use_dora", "rank_pattern", "alpha_pattern", "modules_to_save")


def is_convertible(weights: Weights) -> bool:
    config = read_config(weights.base)
    if weights.adapter and any(map(read_config(weights.adapter, ADAPTER_SHAPE).get, _NOT_PLAIN_LORA)):
        return False
    if config.get("model_type") in _ENCODERS:
        return config.get("hidden_act", "gelu") in ACTIVATIONS and not config.get("is_decoder")
    ends = config.get("decoder_start_token_id", START), config.get("eos_token_id", END)
    return config.get("model_type") in ("t5", "mt5") and t5_activation(config) in ACTIVATIONS and ends == (START, END)


def t5_activation(config: dict[str, Any]) -> str:
    kind = config.get("feed_forward_proj", "gated-gelu" if config["model_type"] == "mt5" else "relu")
    return str(config.get("dense_act_fn") or ("gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")))
