"""Finds an answer's claims, and decides where in the evidence each may be looked for."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from inquiro.agent.evidence.citations import Citation, citations
from inquiro.agent.evidence.claim import Claim, Kind
from inquiro.agent.evidence.copies import copied_places
from inquiro.agent.evidence.dates import DateClaim, date_claims
from inquiro.agent.evidence.numbers import NumberClaim, number_claims
from inquiro.agent.evidence.passage import BRIEF, Hit, Passage, plainly
from inquiro.agent.evidence.prose import Prose, Sentence
from inquiro.agent.evidence.quotations import Quotation, quotations
from inquiro.agent.evidence.scope import Scope

Statement = NumberClaim | DateClaim | Quotation
_BEYOND_CHANCE = 5  # a number with this many significant digits does not match by accident
_MOST_MENTIONS = 200


def check_answer(answer: str, evidence: Iterable[str]) -> list[Claim]:
    """Look up each number, citation and quotation of any model's answer in the given texts.

    Give each source as a text of its own, with its id or its authors and year in it: a sentence
    that cites a source is then checked against that one.
    """
    return Check(answer).against(passages_of([evidence] if isinstance(evidence, str) else evidence))


def passages_of(texts: Iterable[str]) -> list[Passage]:
    return [Passage(text, f"evidence {n}", "unknown") for n, text in enumerate(texts, start=1)]


class Check:
    def __init__(self, answer: str) -> None:
        self._answer, answer = answer, plainly(answer)
        self._citations = citations(answer)
        self._prose = Prose(answer, ((c.start, c.end) for c in self._citations))
        quoted, dates = list(quotations(answer, self._prose)), list(date_claims(self._prose))
        self._prose.mask((date.start, date.end) for date in dates)
        self._statements: list[Statement] = [*quoted, *dates, *number_claims(self._prose)]

    @property
    def has_claims(self) -> bool:
        return bool(self._citations or self._statements)

    def against(self, passages: list[Passage]) -> list[Claim]:
        self._all = Scope(passages)
        self._cited: dict[Sentence, set[Passage]] = defaultdict(set)
        claims = [self._judge_citation(citation) for citation in self._citations]
        claims += map(self._judge, self._statements)
        return sorted(claims, key=lambda claim: claim.start)

    def _judge_citation(self, citation: Citation) -> Claim:
        hits = self._all.cached(_witnesses, citation)
        sources = {hit.passage.source for hit in hits} - {""}
        cited = self._cited[self._prose.sentence(citation.start)]
        cited.update(hit.passage for hit in hits if hit.passage.origin != "user")
        cited.update(passage for source in sources for passage in self._by_source[source])
        return self._claim(citation, "citation", hits[0] if hits else None, "no source has it")

    def _judge(self, statement: Statement) -> Claim:
        kind: Kind = "quotation" if isinstance(statement, Quotation) else "number"
        if not (anywhere := statement.find(self._all)):
            return self._claim(statement, kind, None, "it is not in the evidence")
        reason, scopes = self._narrowed(statement)
        hits = (hit for scope in scopes if (hit := statement.find(scope)))
        return self._claim(statement, kind, next(hits, None) if reason else anywhere, reason)

    def _narrowed(self, statement: Statement) -> tuple[str, list[Scope]]:
        """For a claim tied to one source: what to say if it is not there, and where to look."""
        number = statement if isinstance(statement, NumberClaim) else None
        if cited := self._cited.get(self._prose.sentence(statement.start)):
            scopes = [self._all.cached(_only, frozenset(cited)), self._computed]
            # The user's own dates and words may frame a citation, but their figures are not its.
            scopes += [self._users] if not number or number.is_year else []
            return "the source that the sentence cites does not have it", scopes
        if number and number.digits < _BEYOND_CHANCE and number.start in self._copies:
            scopes = [Scope(self._copies[statement.start]), self._brief, self._users]
            return "the passage that the sentence follows has another number", scopes
        return "", []

    def _claim(self, at: Statement | Citation, kind: Kind, hit: Hit | None, reason: str) -> Claim:
        text = self._answer[at.start : at.end]
        if not hit:
            return Claim(text, kind, False, at.start, at.end, reason)
        found = hit.passage
        support = (found.where, hit.excerpt, found.call, found.source)
        return Claim(text, kind, True, at.start, at.end, "", *support)

    @cached_property
    def _by_source(self) -> dict[str, list[Passage]]:
        passages = defaultdict(list)
        for passage in self._all.passages:
            passages[passage.source].append(passage)
        return passages

    @cached_property
    def _computed(self) -> Scope:
        """What any sentence may use: what tools worked out, and texts that name no source."""
        cited = set().union(*self._cited.values())
        return Scope(
            p
            for p in self._all.passages
            if p.origin == "tool"
            or (p.origin == "unknown" and p not in cited and not _names_a_source(p.text))
        )

    @cached_property
    def _brief(self) -> Scope:
        return Scope(p for p in self._all.passages if p.is_result)

    @cached_property
    def _users(self) -> Scope:
        return Scope(p for p in self._all.passages if p.origin == "user")

    @cached_property
    def _copies(self) -> dict[int, list[Passage]]:
        prose = [p for p in self._all.passages if p.origin in ("source", "unknown")]
        return copied_places(self._answer, prose)


def _witnesses(scope: Scope, citation: Citation) -> list[Hit]:
    """The cited source itself or, failing that, the texts that mention it."""
    hits = list(islice(citation.find_all(scope), _MOST_MENTIONS))
    return [hit for hit in hits if hit.passage.is_metadata] or hits


def _only(scope: Scope, passages: frozenset[Passage]) -> Scope:
    return Scope(passage for passage in scope.passages if passage in passages)


def _names_a_source(text: str) -> bool:
    return bool(citations(text[:BRIEF]))
