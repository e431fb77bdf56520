"""Runs SmolLM2 on samebits alone. Its logits have the same bits however they are computed.

    pip install ./crates/samebits-python huggingface_hub safetensors "tokenizers>=1"
    python examples/language_model.py "What is the capital of France?"

The first run downloads the model, which has 270 MB.
"""

import argparse
import hashlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import samebits as sb
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
Array = NDArray[np.float32]


class PlainNumpy:
    """The steps of language_model.sb as they are usually written, to compare with."""

    def rms_norm(self, x: Any, weight: Any, epsilon: float) -> Any:
        return x / np.sqrt(np.mean(x * x, -1, keepdims=True) + epsilon) * weight

    def rotate(self, x: Any, position: Any, base: float) -> Any:
        half = x.shape[-1] // 2
        angle = np.tile(position[:, None] / base ** (np.arange(half, dtype=np.float32) / half), 2)
        return x * np.cos(angle) + np.concatenate([-x[..., half:], x[..., :half]], -1) * np.sin(angle)

    def attend(self, scores: Any, position: Any, width: float) -> Any:
        seen = np.where(np.arange(scores.shape[-1]) <= position[:, None], scores * width**-0.5, -np.inf)
        e = np.exp(seen - seen.max(-1, keepdims=True))
        return e / e.sum(-1, keepdims=True)

    def gate(self, x: Any, y: Any) -> Any:
        return x / (1 + np.exp(-x)) * y

    add = np.add


def load_weights() -> dict[str, Array]:
    weights, data = {}, Path(hf_hub_download(MODEL, "model.safetensors")).read_bytes()
    for name, tensor in safetensors.deserialize(data):  # type: ignore[no-untyped-call]
        # A bf16 is the upper half of an f32.
        bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16
        weights[name.removeprefix("model.").removesuffix(".weight")] = bits.view(np.float32).reshape(tensor["shape"])
    return weights


class Model:
    def __init__(self, config: dict[str, Any], weights: dict[str, Array], steps: Any, matmul: Any) -> None:
        self.config, self.weights, self.steps, self.matmul = config, weights, steps, matmul
        self.width = config["hidden_size"] // config["num_attention_heads"]
        self.forget()

    def forget(self) -> None:
        """Starts a new text."""
        empty = np.empty((self.config["num_key_value_heads"], 1, 0, self.width), np.float32)
        self.keys = [empty] * self.config["num_hidden_layers"]
        self.values = list(self.keys)

    def linear(self, x: Array, name: str) -> Any:
        return self.matmul(x, self.weights[name].T)

    def norm(self, x: Array, name: str) -> Any:
        return self.steps.rms_norm(x, self.weights[name], self.config["rms_norm_eps"])

    def attention(self, x: Array, layer: int, positions: Array) -> Any:
        name, groups = f"layers.{layer}.self_attn.", self.config["num_key_value_heads"]
        # Each is [group, head of the group, token, element].
        query, key, value = (
            self.linear(x, f"{name}{part}_proj").reshape(len(x), groups, -1, self.width).transpose(1, 2, 0, 3)
            for part in "qkv"
        )
        query, key = (self.steps.rotate(one, positions, self.config["rope_theta"]) for one in (query, key))
        self.keys[layer] = np.concatenate([self.keys[layer], key], 2)
        self.values[layer] = np.concatenate([self.values[layer], value], 2)
        shares = self.steps.attend(self.matmul(query, self.keys[layer].swapaxes(2, 3)), positions, self.width)
        mixed = self.matmul(shares, self.values[layer]).transpose(2, 0, 1, 3)
        return self.linear(mixed.reshape(x.shape), name + "o_proj")

    def logits(self, tokens: list[int]) -> Any:
        """Reads more tokens, and gives the logits after each."""
        x, start = self.weights["embed_tokens"][tokens], self.keys[0].shape[2]
        positions = np.arange(start, start + len(tokens), dtype=np.float32)
        for layer in range(self.config["num_hidden_layers"]):
            name = f"layers.{layer}."
            x = self.steps.add(x, self.attention(self.norm(x, name + "input_layernorm"), layer, positions))
            y = self.norm(x, name + "post_attention_layernorm")
            y = self.steps.gate(self.linear(y, name + "mlp.gate_proj"), self.linear(y, name + "mlp.up_proj"))
            x = self.steps.add(x, self.linear(y, name + "mlp.down_proj"))
        return self.linear(self.norm(x, "norm"), "embed_tokens")

    def reply(self, prompt: list[int], most: int) -> tuple[list[int], float]:
        """The likeliest tokens after `prompt`, and how many it made in a second."""
        self.forget()
        tokens, start = [int(self.logits(prompt)[-1].argmax())], time.perf_counter()
        while len(tokens) < most and tokens[-1] != self.config["eos_token_id"]:
            tokens.append(int(self.logits(tokens[-1:])[-1].argmax()))
        return tokens, (len(tokens) - 1) / (time.perf_counter() - start)

    def digest(self, tokens: list[int], batch: int) -> str:
        """The hash of all the logits of `tokens`, which are read `batch` at a time."""
        self.forget()
        parts = [self.logits(tokens[start : start + batch]) for start in range(0, len(tokens), batch)]
        return hashlib.sha256(np.concatenate(parts).astype("<f4").tobytes()).hexdigest()[:16]


def main() -> int:
    parser = argparse.ArgumentParser(description="Answers a question, and shows that the logits have one hash.")
    parser.add_argument("question", nargs="?", default="Why is the sky blue?")
    parser.add_argument("--tokens", type=int, default=40, help="the most tokens of the answer")
    options = parser.parse_args()

    config, weights = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_bytes()), load_weights()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    prompt = tokenizer.encode(f"<|im_start|>user\n{options.question}<|im_end|>\n<|im_start|>assistant\n").ids
    kernels = sb.compile(Path(__file__).with_suffix(".sb").read_text())
    ours, plain = Model(config, weights, kernels, sb.matmul), Model(config, weights, PlainNumpy(), np.matmul)

    (answer, speed), (_, plain_speed) = ours.reply(prompt, options.tokens), plain.reply(prompt, options.tokens)
    print(tokenizer.decode(answer))
    print(f"\n{speed:.1f} tokens a second on {sb.get_num_threads()} threads; plain NumPy makes {plain_speed:.1f}\n")

    tokens, hashes = prompt + answer, set()
    for way, batch in [("as a batch", len(tokens)), ("token by token", 1)]:
        print(f"{plain.digest(tokens, batch)}  plain NumPy, {way}")
        for threads, simd in [(1, 512), (2, 512), (2, 0)]:
            sb.set_num_threads(threads)
            unit = "no SIMD" if sb.limit_simd(simd) < 128 else f"{sb.simd_bits()}-bit SIMD"
            hashes.add(digest := ours.digest(tokens, batch))
            print(f"{digest}  samebits, {way}, threads: {threads}, {unit}", flush=True)
    return len(hashes) != 1


if __name__ == "__main__":
    sys.exit(main())
