"""Models that run on this machine. Torch and transformers are imported on first use."""

from inquiro.backends.local.backend import Local

__all__ = ["Local"]
