"""Small synthetic PDFs."""

import re

_FONT = (
    b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding "
    b"<< /BaseEncoding /WinAnsiEncoding /Differences [1 /fi /fl] >> >>"
)
_IMAGE = b"q 500 0 0 700 50 50 cm BI /W 2 /H 2 /BPC 8 /CS /G ID \x10\xf0\xf0\x10 EI Q"
_LOCK = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /ID [<00> <00>]" % (
    b"11" * 32,
    b"22" * 32,
)


def make_pdf(*pages, encrypted=False):
    """A PDF with a page for each string, or a picture, as a scanner makes, for each None.

    The text is Western European, with the ligatures ﬁ and ﬂ; `^{...}` is set as a superscript.
    """
    kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d >>" % (kids, len(pages)),
        _FONT,
    ]
    for page in pages:
        content = _IMAGE if page is None else _typeset(page)
        objects += [
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents %d 0 R "
            b"/Resources << /Font << /F 3 0 R >> >> >>" % (len(objects) + 2),
            b"<< /Length %d >>\nstream\n%s\nendstream" % (len(content), content),
        ]
    body, table = bytearray(b"%PDF-1.4\n"), [b"0000000000 65535 f \n"]
    for number, source in enumerate(objects, 1):
        table.append(b"%010d 00000 n \n" % len(body))
        body += b"%d 0 obj\n%s\nendobj\n" % (number, source)
    trailer = b"<< /Size %d /Root 1 0 R %s >>" % (len(table), _LOCK * encrypted)
    ending = b"xref\n0 %d\n%strailer\n%s\nstartxref\n%d\n%%%%EOF\n"
    return bytes(body) + ending % (len(table), b"".join(table), trailer, len(body))


def _typeset(text):
    text = re.sub(r"[\\()]", r"\\\g<0>", text).replace("ﬁ", "\1").replace("ﬂ", "\2")
    text = re.sub(r"\^\{(.*?)\}", r") Tj /F 7 Tf 4 Ts (\1) Tj /F 10 Tf 0 Ts (", text)
    lines = " T* ".join(f"({line}) Tj" for line in text.split("\n"))
    return f"BT /F 10 Tf 12 TL 50 740 Td {lines} ET".encode("cp1252")
