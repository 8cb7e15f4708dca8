"""From a name or a folder to a model that can reply, or to an error that says why not."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from transformers import AutoConfig, AutoTokenizer, TokenizersBackend

from inquiro.backends.local import lean
from inquiro.backends.local.decoding import Decoder
from inquiro.backends.local.model import Model
from inquiro.backends.local.network import LibraryNetwork, Network
from inquiro.backends.local.template import Template
from inquiro.backends.local.vocabulary import Vocabulary
from inquiro.base.errors import ConfigurationError

_SAMPLE = "A buoy at 18.4 °C"
_HUB_SECONDS = 15


def load(name: str, device: str, dtype: str, *, thinking: bool) -> Model:
    """Ask the Hub only for a model that is not here whole, so that later runs work offline."""
    folder = Path(name).expanduser()
    place = _device(device)
    read = partial(_read, name, place, _dtype(dtype, place), thinking)
    try:
        with _quiet():
            if folder.is_dir():
                if not (folder / "config.json").is_file():
                    raise ValueError("there is no config.json in that folder.")
                return read(_Checkpoint(str(folder)))
            with suppress(OSError, ValueError):
                return read(_Checkpoint(name))
            _require_on_hub(name)
            return read(_Checkpoint(name, download=True))
    except Exception as error:  # the libraries share no base class, and all mean a bad set-up
        cause = str(error).strip().split("\n")[0] or type(error).__name__
        raise ConfigurationError(f"Cannot load the local model {name!r}: {cause}") from error


@dataclass(frozen=True)
class _Checkpoint:
    source: str
    download: bool = False

    def open(self, loader: Any, **options: Any) -> Any:
        return loader.from_pretrained(
            self.source, local_files_only=not self.download, trust_remote_code=False, **options
        )


def _read(
    name: str, device: torch.device, dtype: torch.dtype, thinking: bool, checkpoint: _Checkpoint
) -> Model:
    """The small files come first, so that an unusable model fails before its weights download."""
    config = checkpoint.open(AutoConfig)
    tokenizer = _tokenizer(checkpoint)
    vocabulary = Vocabulary(tokenizer.backend_tokenizer, tokenizer.eos_token_id)
    template = Template(tokenizer, vocabulary, thinking=thinking)
    is_lean = device.type == "cpu" and dtype == torch.float32 and lean.fits(config)
    # The lean network converts one matrix at a time, so it needs no float32 copy of the whole.
    weights = _weights(checkpoint, config, device, "auto" if is_lean else dtype)
    network: Network = lean.LeanNetwork(weights) if is_lean else LibraryNetwork(weights)
    decoder = Decoder(network, weights.generation_config, tokenizer.eos_token_id)
    window = getattr(
        config.get_text_config(), "max_position_embeddings", tokenizer.model_max_length
    )
    return Model(name, vocabulary, template, decoder, window, weights.num_parameters())


def _require_on_hub(name: str) -> None:
    """One quick request, where the loaders would try again for minutes."""
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_HUB_SECONDS)
    except Exception as error:
        raise ValueError(
            "it is neither a folder nor a model that can be fetched from the Hugging Face Hub. "
            "Check the name and the connection; for a gated model, run `hf auth login` first."
        ) from error


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except Exception as error:  # its class depends on the device and on how PyTorch was built
        raise ConfigurationError(
            f'PyTorch cannot use the device {name!r} here. Try device="auto" or "cpu".'
        ) from error


def _dtype(name: str, device: torch.device) -> torch.dtype:
    if name != "auto":
        return getattr(torch, name)  # type: ignore[no-any-return]
    if device.type == "cpu":
        return torch.float32
    if device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.float16
    return torch.bfloat16


def _tokenizer(checkpoint: _Checkpoint) -> TokenizersBackend:
    """A tokenizer that gives text back unchanged.

    Some checkpoints name a class that rebuilds their tokenizer wrongly and drops every space.
    `TokenizersBackend` takes their tokenizer.json as it was published.
    """
    for loader in (AutoTokenizer, TokenizersBackend):
        tokenizer = checkpoint.open(loader)
        if isinstance(tokenizer, TokenizersBackend):
            tokens = tokenizer.encode(_SAMPLE, add_special_tokens=False)
            if tokenizer.backend_tokenizer.decode(tokens).strip() == _SAMPLE:
                return tokenizer
    raise ValueError(f"its tokenizer garbles text: {_SAMPLE!r} does not come back unchanged.")


def _weights(
    checkpoint: _Checkpoint, config: Any, device: torch.device, dtype: torch.dtype | str
) -> Any:
    loader: Any = transformers.AutoModelForCausalLM
    if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        loader = transformers.AutoModelForImageTextToText  # Ministral 3 can also see
    weights, report = checkpoint.open(
        loader, dtype=dtype, device_map=device, output_loading_info=True
    )
    if missing := report["missing_keys"]:  # transformers fills them with noise and goes on
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {min(missing)}.")
    return weights


@contextmanager
def _quiet() -> Iterator[None]:
    """Leave only the Hub's download bars on the terminal."""
    levels = {log: log.level for log in map(logging.getLogger, ("transformers", "huggingface_hub"))}
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        for log in levels:
            log.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        transformers.logging.set_tqdm_hook(hook)
        for log, level in levels.items():
            log.setLevel(level)
