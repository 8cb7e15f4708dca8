"""A paper, whichever catalogue described it."""

from dataclasses import dataclass
from typing import Self

from inquiro.tools.output import Json, Source


@dataclass(frozen=True)
class Paper:
    id: str  # as an answer cites it: "arXiv:2507.02046", "doi:10.1000/x" or a URL
    title: str
    url: str = ""
    authors: tuple[str, ...] = ()
    date: str = ""
    abstract: str = ""
    doi: str = ""
    venue: str = ""
    retracted: bool = False
    cited_by: int | None = None
    arxiv_id: str = ""  # with its version, where that is known
    openalex_id: str = ""
    full_text_url: str = ""

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls(**{**fields, "authors": tuple(fields["authors"])})

    @property
    def label(self) -> str:
        return f"{'RETRACTED: ' * self.retracted}[{self.id}] {self.title[:300]}"

    def source(self, passage: str, place: str) -> Source:
        return Source(
            id=self.id,
            title=self.title,
            url=self.url,
            authors=self.authors,
            date=self.date,
            doi=self.doi,
            venue=self.venue,
            retracted=self.retracted,
            passage=passage,
            place=place,
        )

    def heading(self, most_authors: int) -> str:
        """Two lines: the label, then the rest of the reference."""
        authors = ", ".join(self.authors[:most_authors])
        facts = (
            f"{authors} et al." if len(self.authors) > most_authors else authors,
            self.date,
            self.venue[:80],
            f"doi:{self.doi}" if self.doi and self.id != f"doi:{self.doi}" else "",
            "" if self.cited_by is None else f"cited by {self.cited_by}",
        )
        return f"{self.label}\n{' | '.join(filter(None, facts))}".strip()


@dataclass(frozen=True)
class Page:
    papers: list[Paper]
    total: int  # of the papers that match, on this page or not

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls([Paper.from_json(paper) for paper in fields["papers"]], fields["total"])
