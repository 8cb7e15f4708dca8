"""The check's verdict on one part of an answer."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "citation", "quotation"]


@dataclass(frozen=True)
class Claim:
    """`text` is `answer[start:end]`. Supported means found in the evidence, not true."""

    text: str
    kind: Kind
    supported: bool
    start: int
    end: int
    reason: str = ""  # why it is not supported
    where: str = ""  # what supports it: "call 2 (ks_test)", "arXiv:2507.02046, abstract"
    excerpt: str = ""  # the supporting words
    call: str = ""  # the id of the call that returned them
    source: str = ""  # the id of their source
