import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from inquiro.tools import ToolError
from inquiro.tools.retrieval import pdf
from inquiro.tools.retrieval.pdf import read_pdf
from tests.support import SHARED
from tests.support.pdfs import make_pdf


def test_each_page_is_one_string_from_bytes_or_a_path(tmp_path):
    path = tmp_path / "größe.pdf"
    path.write_bytes(content := make_pdf("First line\nsecond line", None, "Last (page)"))
    assert read_pdf(content) == read_pdf(path) == ["First line\nsecond line", "", "Last (page)"]


@pytest.mark.parametrize(
    ("printed", "read"),
    [
        ("a signiﬁcant ﬂux", "a significant flux"),
        ("the measure-\nment was made", "the measurement was made"),
        ("a classiﬁ-\ncation task", "a classification task"),
        ("fine-tuning helps, so fine-\ntuning stays", "fine-tuning helps, so fine-tuning stays"),
        ("the Navier-\nStokes equations", "the Navier-Stokes equations"),
        ("state-of-the-\nart work", "state-of-the-art work"),
        ("a signal-\nto-noise ratio", "a signal-to-noise ratio"),
        ("cases of COVID-\n19 rose", "cases of COVID-19 rose"),
        ("about 10^{5} stars and 3 x 10^{-4} g", "about 10^5 stars and 3 x 10^-4 g"),
        ("about 10^{12} stars", "about 10^12 stars"),
        ("it rose to 9.5^{3} in 2019.^{18} Then", "it rose to 9.5^3 in 2019.^18 Then"),
        ("in 105 of 2019.18 and 10-4", "in 105 of 2019.18 and 10-4"),
        ("Schr¨odinger and 10² m", "Schrödinger and 10² m"),
    ],
)
def test_text_reads_as_a_person_would_type_it(printed, read):
    assert read_pdf(make_pdf(printed))[0].split() == read.split()


def test_a_range_broken_at_a_line_end_stays_two_numbers():
    (page,) = read_pdf(make_pdf("aged 10-\n20 years"))
    assert page.replace("\n", "") == "aged 10-20 years"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (make_pdf(None, None), "scanned"),
        (make_pdf("secret", encrypted=True), "encrypted"),
        (make_pdf("cut short")[:150], "damaged"),
        (b"<html>Not found</html>", "not a PDF"),
        (b"", "not a PDF"),
        (make_pdf(*["page"] * (pdf.MAX_PAGES + 1)), "more than 3,000 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(ToolError, match=cause):
        read_pdf(content)


def test_a_huge_or_missing_file_is_refused(tmp_path):
    with pytest.raises(ToolError, match="cannot be read"):
        read_pdf(tmp_path / "big.pdf")
    with (tmp_path / "big.pdf").open("wb") as file:
        file.truncate(pdf.MAX_BYTES + 1)
    with pytest.raises(ToolError, match="larger than 200 MB"):
        read_pdf(tmp_path / "big.pdf")


def test_random_damage_gives_pages_or_a_tool_error():
    chance, whole, read = random.Random(1), make_pdf("One 10^{5} ﬁt", "Two hy-\nphens"), 0
    for _ in range(200):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 8)):
            damaged[chance.randrange(len(whole))] = chance.randrange(256)
        with suppress(ToolError):
            read += bool("".join(read_pdf(bytes(damaged))).encode())
    assert 0 < read < 200


def test_threads_can_read_at_once():
    texts = [[f"Paper {paper} page {page}" for page in range(5)] for paper in range(60)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda pages: read_pdf(make_pdf(*pages)), texts)) == texts


@pytest.mark.shared
def test_a_real_two_column_paper():
    pages = [" ".join(page.split()) for page in read_pdf(SHARED / "data/pdf/specter_acl2020.pdf")]
    assert len(pages) == 13
    assert "a critical ingredient for natural language processing systems" in pages[0]
    assert "The authors fine-tuned BERT using a triplet loss" in pages[12]
    assert all(page.isprintable() for page in pages)
