"""CTranslate2's converters, fed with our merged networks."""

from pathlib import Path
from typing import Any

from ctranslate2.converters import Converter, TransformersConverter
from ctranslate2.converters.transformers import T5Loader
from ctranslate2.specs import Activation, TransformerEncoderModelSpec, TransformerEncoderSpec

from hintsight.models.torch_runtime import load_encoder, load_network, load_t5, merged
from hintsight.models.weights import is_t5


def converter_for(base: Path, adapter: Path | None, encoder_only: bool) -> Converter:
    return _T5EncoderConverter(base) if encoder_only and is_t5(base) else _MergingConverter(base, adapter)


class _MergingConverter(TransformersConverter):
    def __init__(self, base: Path, adapter: Path | None) -> None:
        super().__init__(str(base))
        self._base, self._adapter = base, adapter

    def load_model(self, architecture: Any, *_: Any, **__: Any) -> Any:
        if is_t5(self._base):
            return load_t5(self._base, self._adapter)
        network = load_network(architecture, self._base)
        merged(network.base_model, self._adapter)
        return network


class _T5EncoderConverter(Converter):
    """CTranslate2's translator does not give out its encoder's vectors, and it has no converter for that half alone."""

    def __init__(self, base: Path) -> None:
        self._base = base

    def _load(self) -> Any:
        network = load_encoder(self._base)
        config = network.config
        encoder = TransformerEncoderSpec(
            config.num_layers,
            config.num_heads,
            activation=Activation.RELU if config.dense_act_fn == "relu" else Activation.GELUTanh,
            ffn_glu=config.is_gated_act,
            relative_attention_bias=True,
            rms_norm=True,
        )
        T5Loader().set_stack(encoder, network.encoder)
        spec = TransformerEncoderModelSpec(encoder)
        spec.register_vocabulary([str(number) for number in range(config.vocab_size)])  # it is only ever given ids
        return spec
