"""Running with and without the embedding model."""

import sys

import pytest

from inquiro.tools.retrieval.embedding import MODEL

needs_model = pytest.mark.model(MODEL)


def remove_memory_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
