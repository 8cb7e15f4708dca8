"""The Llama family's forward pass, written for one sequence on a CPU.

It gives the logits that transformers gives in float32, sooner. A CPU decodes as fast as it can read
the weights, so they stay in the 16 bits that they were published in while all arithmetic is in 32.
Projections of the same input are one product, and the cache is written in place.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_FAMILY = ("llama", "qwen2", "qwen3", "mistral", "ministral3")
_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")  # others vary with the text's length
Step = Callable[[Tensor], Tensor]


def fits(config: Any) -> bool:
    text = config.get_text_config()
    return (
        config.model_type in (*_FAMILY, "mistral3")
        and text.model_type in _FAMILY
        and text.hidden_act == "silu"
        and text.rope_parameters["rope_type"] in _FIXED_ROTATIONS
        and not getattr(text, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
    )


class _Layer:
    def __init__(self, layer: Any, heads: int, kv_heads: int) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self.attention_norm = _norm(layer.input_layernorm)
        self.qkv = _linear(attention.q_proj, attention.k_proj, attention.v_proj)
        self.qk_norm: Step | None = None
        if hasattr(attention, "q_norm"):
            scales = [attention.q_norm.weight] * heads + [attention.k_norm.weight] * kv_heads
            self.qk_norm = _norm(attention.q_norm, torch.stack(scales)[:, None])
        self.out = _linear(attention.o_proj)
        self.mlp_norm = _norm(layer.post_attention_layernorm)
        self.gate_up = _linear(mlp.gate_proj, mlp.up_proj)
        self.down = _linear(mlp.down_proj)


@dataclass
class _Cache:
    layers: list[Tensor]  # each is (key heads then value heads, capacity, head size)

    def reserve(self, kept: int, length: int) -> None:
        for n, old in enumerate(self.layers):
            if old.shape[1] >= length:
                return
            self.layers[n] = old.new_empty(old.shape[0], 2 * length, old.shape[2])
            self.layers[n][:, :kept] = old[:, :kept]


class LeanNetwork:
    can_rewind = True

    def __init__(self, weights: Any) -> None:
        weights.requires_grad_(False)
        body, config = weights.get_decoder(), weights.config.get_text_config()
        self._heads, self._kv_heads = config.num_attention_heads, config.num_key_value_heads
        self._head_size = body.layers[0].self_attn.head_dim
        self._rope = config.rope_parameters
        self._rotary = body.rotary_emb
        self._embedding = body.embed_tokens.weight.clone()  # a copy lets the mapped file go
        self._norm = _norm(body.norm)
        convert = partial(_Layer, heads=self._heads, kv_heads=self._kv_heads)
        # Packing a matrix keeps only one core busy.
        with ThreadPoolExecutor(min(torch.get_num_threads(), 8)) as pool:
            head = pool.submit(_linear, weights.get_output_embeddings())
            self._layers = list(pool.map(convert, body.layers))
        self._head = head.result()

    def new_cache(self) -> _Cache:
        return _Cache([torch.empty(2 * self._kv_heads, 0, self._head_size) for _ in self._layers])

    def forward(self, cache: _Cache, start: int, tokens: list[int], rows: int) -> Tensor:
        count, end = len(tokens), start + len(tokens)
        heads, kv_heads, size = self._heads, self._kv_heads, self._head_size
        cache.reserve(start, end)
        cos, sin = self._rotation(torch.arange(start, end))
        mask = None
        if count > 1:
            mask = (
                torch.full((count, end), -torch.inf).triu_(start + 1).repeat(heads // kv_heads, 1)
            )
        x = self._embedding[tokens].float()
        for layer, store in zip(self._layers, cache.layers, strict=True):
            qkv = layer.qkv(layer.attention_norm(x)).view(count, -1, size).transpose(0, 1)
            qk = qkv[:-kv_heads]
            plain = layer.qk_norm(qk) if layer.qk_norm else qk
            torch.addcmul(plain * cos, plain.roll(size // 2, -1), sin, out=qk)
            store[:, start:end] = qkv[heads:]
            keys, values = store[None, :, :end].chunk(2, 1)
            # Heads that share keys go in as one longer query, so the cache is read once.
            queries = qkv[:heads].reshape(1, kv_heads, -1, size)
            mixed = functional.scaled_dot_product_attention(queries, keys, values, mask)
            x += layer.out(mixed.reshape(heads, count, size).transpose(0, 1).reshape(count, -1))
            gate, up = layer.gate_up(layer.mlp_norm(x)).chunk(2, -1)
            x += layer.down(functional.silu(gate).mul_(up))
        return self._head(self._norm(x[-rows:]))

    def _rotation(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Cosines and signed sines that turn the query heads, then the key heads."""
        cos, sin = self._rotary(torch.empty(0), positions[None])
        sin[..., : self._head_size // 2] *= -1
        if beta := self._rope.get("llama_4_scaling_beta"):  # Ministral 3 sharpens late queries
            spans = positions // self._rope["original_max_position_embeddings"]
            scale = torch.ones(self._heads + self._kv_heads, len(positions), 1)
            scale[: self._heads] += beta * spans.log1p()[:, None]
            return cos * scale, sin * scale
        return cos, sin


def _norm(module: Any, weight: Tensor | None = None) -> Step:
    scale = (module.weight if weight is None else weight).to(torch.float32, copy=True)
    shape, epsilon = scale.shape[-1:], module.variance_epsilon
    return lambda x: torch.rms_norm(x, shape, None, epsilon).mul_(scale)


def _linear(*modules: Any) -> Step:
    """One product whose output is those of the modules, side by side."""
    weight = torch.cat([module.weight for module in modules])
    bias = None if modules[0].bias is None else torch.cat([m.bias for m in modules]).float()
    # float16 holds every bfloat16 weight between 2**-17 and 65,504, and smaller ones to 2**-25.
    fits_half = weight.element_size() == 2 and max(map(abs, weight.aminmax())) <= 65_504
    if fits_half and torch.backends.quantized.engine in ("x86", "fbgemm"):
        packed = torch.ops.quantized.linear_prepack_fp16(weight.float(), bias)
        product = torch.ops.quantized.linear_dynamic_fp16.default
        return lambda x: product(x, packed)
    return partial(functional.linear, weight=weight.float(), bias=bias)
