"""Converts Whisper's Transformers checkpoints for CTranslate2, whose own converter would need torch."""

import json
import os
import sys
from itertools import product
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches numpy bfloat16.
import numpy as np
from ctranslate2 import specs
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Weights = dict[str, NDArray[np.float32]]


def _linear(spec: Any, weights: Weights, *names: str) -> None:
    """Set a layer from one projection, or from several stacked."""
    matrices = [weights[f"{name}.weight"] for name in names]
    spec.weight = np.concatenate(matrices)
    if any(f"{name}.bias" in weights for name in names):
        zeros = np.zeros(len(matrices[0]), np.float32)
        spec.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma = weights[f"{name}.weight"]
    if f"{name}.bias" in weights:
        spec.beta = weights[f"{name}.bias"]


def _whisper(weights: Weights, config: dict[str, Any]) -> Any:
    spec = specs.WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _linear(spec.encoder.conv1, weights, "model.encoder.conv1")
    _linear(spec.encoder.conv2, weights, "model.encoder.conv2")
    spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]
    for stack, root in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = weights[f"{root}.embed_positions.weight"]
        _norm(stack.layer_norm, weights, f"{root}.layer_norm")
        for index, layer in enumerate(stack.layer):
            at = f"{root}.layers.{index}"
            _linear(layer.self_attention.linear[0], weights, *(f"{at}.self_attn.{p}_proj" for p in "qkv"))
            _linear(layer.self_attention.linear[1], weights, f"{at}.self_attn.out_proj")
            _norm(layer.self_attention.layer_norm, weights, f"{at}.self_attn_layer_norm")
            _linear(layer.ffn.linear_0, weights, f"{at}.fc1")
            _linear(layer.ffn.linear_1, weights, f"{at}.fc2")
            _norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")
            if stack is spec.decoder:
                _linear(layer.attention.linear[0], weights, f"{at}.encoder_attn.q_proj")
                _linear(layer.attention.linear[1], weights, *(f"{at}.encoder_attn.{p}_proj" for p in "kv"))
                _linear(layer.attention.linear[2], weights, f"{at}.encoder_attn.out_proj")
                _norm(layer.attention.layer_norm, weights, f"{at}.encoder_attn_layer_norm")
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec.config.alignment_heads = list(product(range(layers // 2, layers), range(heads)))
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    return spec


def convert(weights_file: str, config_file: str, tokenizer_file: str, folder: str) -> None:
    config = json.loads(Path(config_file).read_bytes())
    if config.get("model_type") != "whisper":
        sys.exit(f"its model_type is {config.get('model_type')}")
    weights = {name: tensor.astype(np.float32) for name, tensor in load_file(weights_file).items()}
    spec = _whisper(weights, config)
    tokenizer = Tokenizer.from_file(tokenizer_file)
    tokens = {index: token for token, index in tokenizer.get_vocab().items()}
    # Its languages stand between these two tokens.
    first, last = map(tokenizer.token_to_id, ("<|startoftranscript|>", "<|translate|>"))
    spec.config.lang_ids = list(range(first + 1, last))
    spec.register_vocabulary([tokens.get(index, f"<|{index}|>") for index in range(config["vocab_size"])])
    spec.validate()
    spec.optimize(quantization="int8")
    Path(folder).mkdir()
    spec.save(folder)


if __name__ == "__main__":
    os.nice(10)  # Calls may be in progress.
    convert(*sys.argv[1:])
