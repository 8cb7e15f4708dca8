"""arXiv's subject categories. Its API matches them whole, so an archive has to be spelled out."""

import re

from inquiro.base.errors import ToolError

_ARCHIVES = {
    "astro-ph": "CO EP GA HE IM SR",
    "cond-mat": "dis-nn mes-hall mtrl-sci other quant-gas soft stat-mech str-el supr-con",
    "cs": "AI AR CC CE CG CL CR CV CY DB DC DL DM DS ET FL GL GR GT HC IR IT LG LO MA MM MS NA NE "
    "NI OH OS PF PL RO SC SD SE SI SY",
    "econ": "EM GN TH",
    "eess": "AS IV SP SY",
    "math": "AC AG AP AT CA CO CT CV DG DS FA GM GN GR GT HO IT KT LO MG MP NA NT OA OC PR QA RA "
    "RT SG SP ST",
    "nlin": "AO CD CG PS SI",
    "physics": "acc-ph ao-ph app-ph atm-clus atom-ph bio-ph chem-ph class-ph comp-ph data-an ed-ph "
    "flu-dyn gen-ph geo-ph hist-ph ins-det med-ph optics plasm-ph pop-ph soc-ph space-ph",
    "q-bio": "BM CB GN MN NC OT PE QM SC TO",
    "q-fin": "CP EC GN MF PM PR RM ST TR",
    "stat": "AP CO ME ML OT TH",
} | dict.fromkeys(
    ("gr-qc", "hep-ex", "hep-lat", "hep-ph", "hep-th", "math-ph", "nucl-ex", "nucl-th", "quant-ph"),
    "",
)


def expand(names: str) -> list[str]:
    """The categories that "cs.cl", "astro-ph" or "cs.CL, stat.ML" stands for."""
    found = []
    for name in re.findall(r"[\w.-]+", re.sub(r"\bcat:|\b(?:OR|or)\b", " ", names)):
        archive, _, subject = name.lower().partition(".")
        if archive not in _ARCHIVES:
            raise ToolError(f"{name} is no arXiv category. The archives: {', '.join(_ARCHIVES)}.")
        every = [archive, *(f"{archive}.{known}" for known in _ARCHIVES[archive].split())]
        chosen = [known for known in every if not subject or known.lower() == name.lower()]
        if not chosen:
            raise ToolError(f"{name} is no arXiv category. Use one of: {', '.join(every)}.")
        found += chosen
    return found
