"""The evidence check: each number, citation and quotation of an answer, looked up by code."""
