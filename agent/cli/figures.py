"""A terminal cannot show a plot, so each is written to a file that the user can open."""

import base64
from collections.abc import Sequence

from inquiro.base import settings
from inquiro.tools.output import Figure


def save_figures(figures: Sequence[Figure], stem: str) -> list[str]:
    paths = [settings.home("figures") / f"{stem}-{n}.png" for n in range(1, len(figures) + 1)]
    for path, figure in zip(paths, figures, strict=True):
        path.write_bytes(base64.b64decode(figure.png_base64))
    return list(map(str, paths))
