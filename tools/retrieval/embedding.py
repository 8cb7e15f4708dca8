"""Texts as vectors, from a small model that runs on this machine."""

import ctypes
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inquiro.base.errors import ConfigurationError, InquiroError, require_extra
from inquiro.tools.retrieval.passages import well_formed

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
Vectors = NDArray[np.int8]

_TOKENS = 256  # the length that the model was made for
_SCALE = 400  # components of its unit vectors stay below about 0.3, so this fills a byte
_RETRY_SECONDS = 300
_CORES = os.cpu_count() or 1


class Embedder:
    """Safe to share between threads."""

    def __init__(self) -> None:
        # Unless told otherwise before it is imported, onnxruntime reports its use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_CORES, 4)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            _model_file("onnx/model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
        )
        # Freeing the session waits for its threads. A forked child has none, so it would hang as it
        # exits; one reference too many keeps the session until the process is gone.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._session))
        self._tokenizer = Tokenizer.from_file(_model_file("tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_TOKENS)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row for each text."""
        if len(texts) < 2:
            rows = [self._embed(text) for text in texts]
        else:
            with ThreadPoolExecutor(min(_CORES, 8)) as pool:
                rows = list(pool.map(self._embed, texts))
        return np.array(rows, np.int8).reshape(-1, DIMENSIONS)

    def _embed(self, text: str) -> Vectors:
        # One text a run: this model quantises its input as a whole, so in a batch each vector
        # would depend on its neighbours.
        ids = np.array([self._tokenizer.encode(well_formed(text[: _TOKENS * 20])).ids], np.int64)
        inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, {"input_ids": ids, **inputs})[0][0].mean(axis=0)
        scaled = np.rint(mean * (_SCALE / np.linalg.norm(mean)))
        return np.asarray(scaled.clip(-127, 127), np.int8)


def cosines(vectors: Vectors, query: Vectors) -> NDArray[np.float32]:
    # einsum converts a little at a time, where @ would copy the whole matrix as floats.
    return np.asarray(np.einsum("ij,j->i", vectors, query.astype(np.float32) / _SCALE**2))


_loading = threading.Lock()
_loaded: Embedder | None = None
_failure = (0.0, "")  # when to try again, and what went wrong


def embedder() -> Embedder:
    """The process's model, downloaded if need be. Raises an `InquiroError` that says why not."""
    global _loaded, _failure
    require_extra("memory", "Ranking by meaning")
    with _loading:
        if _loaded is None and time.monotonic() >= _failure[0]:
            try:
                _loaded = Embedder()
            except Exception as error:  # the three libraries share no narrower class
                cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
                _failure = (time.monotonic() + _RETRY_SECONDS, cause)
        if _loaded is None:
            raise ConfigurationError(f"The model {MODEL} could not be loaded ({_failure[1]}).")
        return _loaded


def available() -> tuple[Embedder | None, str]:
    """The model, or else a note for the user that ranking is by keyword only, and why."""
    try:
        return embedder(), ""
    except InquiroError as error:
        return None, f"Ranked by keyword only. {error}"


def _model_file(name: str) -> str:
    from huggingface_hub.constants import HF_HUB_CACHE

    # Following the cache's documented layout avoids a request, and an import of the hub's client
    # that takes longer than loading the model.
    cache = Path(HF_HUB_CACHE, f"models--{MODEL.replace('/', '--')}")
    if (main := cache / "refs" / "main").is_file():
        cached = cache / "snapshots" / main.read_text(encoding="ascii").strip() / name
        if cached.is_file():
            return str(cached)
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # With no network this fails at once, where the download would keep trying for half a minute.
    get_hf_file_metadata(hf_hub_url(MODEL, name), token=False, timeout=10)
    return str(hf_hub_download(MODEL, name, token=False))
