"""Which model to trust, and whether wording changes its answer. See docs/evaluation.md."""
