import random

import pytest

from inquiro.agent import check_answer
from inquiro.backends import scripted
from inquiro.tools import Output, Source, tool
from tests.support.model import KS_CALL, KS_QUESTION, calls, play

SAME = [
    (
        "0.00074044",
        "7.4e-4|7.4E-04|7.4 × 10^-4|7.4 x 10^(-4)|7.4×10⁻⁴|0.074%|0.0007|.00074|0,00074",
    ),
    (
        "0.00074044",
        r"$7.4 \times 10^{-4}$|$7.40\cdot10^{-4}$|$0.074\%$|p < 0.001|p<10^-3|**0.00074**",
    ),
    ("p = 0.00074", r"p < 0.001|P ≤ .05|$p \leq 0.001$|p-value is below 0.01|*p* < 0.001"),
    ("P<0.0001", "p < 0.001"),
    ("p = 0.77", "p > 0.05"),
    ("1016.4", r"1,016|1 016|$1{,}016$|$1\,016$|1016 hPa|about 1,000|el valor es 1.016,4"),
    ("995.06 hPa", "995,06|99506 Pa|99.5 kPa|995 mbar|995.1|below 1000 hPa"),
    ('{"pressure_Pa": 99506}', "995.06 hPa"),
    ("body_mass_g: mean 3700.662", "3.70 kg|3,700 g|3701"),
    ("mass [g]: mean 3700.7, sd 458.6, max 4775", "3.70 ± 0.46 kg|3.7 to 4.8 kg|3.7–4.8 kg"),
    ("mean difference = -32.4", "32 g heavier|32.4 more"),
    ("1,200,000 people", "1.2 million|1.2e6"),
    ("12.5 percent", "12.5%|0.125|13%"),
    ("from 10-20% of them", "10%|10 to 20%|10–20%"),
    ("−0.5431", "-0.54|–0.543|fell by 0.54"),
    ("Nineteen of 777", "19|over 700|roughly 800"),
    ("OR 0·75; 3.2 x 10(-5)", "0.75|3.2e-5"),
    (
        "2010-02-16T12:00",
        "16 February 2010|Feb. 16, 2010|February 2010|the 16th|16 de febrero de 2010",
    ),
    ("on February 16, 2010", "2010-02-16|16 Feb"),
    ("year 1964, month 3", "March 1964"),
    ("df 2 and 339", "F(2,339)|F(2, 339)"),
    ("lat 35, lon -5", "35N 5W|35°N, 5°W"),
    (
        "p = 0.00074044",
        r"7.4·10^-4|7.4\,\times\,10^{-4}|7.4\!\cdot\!10^{\,-4}|**7.4** × 10^-4|7.4\mathrm{e}{-4}"
        r"|7.4 x 10<sup>-4</sup>|p ≪ 0.001|7.4 × 10‑4",
    ),
    ("3700.662 g", r"$3.70\,\mathrm{kg}$|$3.70\ \text{kg}$|**3.70** kg|3.70&nbsp;kg|_3701_"),
    (r"a mass of $3.70\,\mathrm{kg}$", "3700 g"),
    ("r = − 0.54", "-0.54|‑0.54|r = − 0.5"),
    ("interval -1491.2 to -1259.5", "1,260–1,491 g heavier"),
    ("70 billion weights, 12,040 papers", "70B|70bn|12k"),
    ("70B weights in 5M NaCl", "70 billion|5 M"),
    ("2010-02-16", "2010‑02‑16|16\u202fFebruary\u00a02010"),
    ("18.4 °C", "18.4°C|18.4 degrees"),
]
DIFFERENT = [
    ("0.03", "0.30|0.003|3|30%|0.031|0.03%"),
    ("p = 0.77, not rejected at 0.05", "p < 0.05|p < 0.001"),
    ("p < 0.05", "p < 0.01|p > 0.05"),
    ("0.00074044", "7.4e-3|7.5e-4|7.4|p < 0.0001"),
    ("995.06 hPa", "995.06 Pa|995.6|995.06 kg|over 1000 hPa"),
    ("151 birds in 2018", "150|2020|15"),
    ("1,250 patients", "250|1.25|1.250"),
    ("3.7", "3,700"),
    ("r = -0.54", "r = 0.54"),
    ("r = 0.54", "r = -0.54"),
    ("1.2 million", "1.2 billion"),
    ("GPT-4 and H2O", "4|2"),
    ("2010-02-16 and 2011-03-17", "17 February 2010|16 March 2010|2011-02-16|April 2010"),
    ("twenty-five", "5|20"),
    ("0.03", r"_0.30_|__0.30__|44mph|45dB|12.5Gt|12k|4.5M|3\,\times\,10^{-3}"),
    ("3.70 g", r"$3.70\,\mathrm{kg}$|**3.70** kg"),
    ("18.4 °C at 35°N, 5°W", "18.4 °F|35°S|5°E"),
    ("2010-02-16 and 17", "2010‑02‑17|17\u202fFebruary"),
]


def cases(table):
    return [(evidence, answer) for evidence, answers in table for answer in answers.split("|")]


def verdicts(answer, *evidence):
    return {claim.text: claim.supported for claim in check_answer(answer, evidence)}


@pytest.mark.parametrize(("evidence", "spelling"), cases(SAME))
def test_a_number_matches_in_any_usual_spelling(evidence, spelling):
    assert set(verdicts(f"It was {spelling}.", evidence).values()) == {True}


@pytest.mark.parametrize(("evidence", "spelling"), cases(DIFFERENT))
def test_another_number_does_not(evidence, spelling):
    assert set(verdicts(f"It was {spelling}.", evidence).values()) == {False}


def test_markers_names_and_code_are_not_claims():
    answer = """## 2.1 Results
GPT‑4, 2MASS, 5-HT
1. GPT-4, H2O, COVID-19, p53 and 3D models (Figure 2, Table 3) [1], in msl_2000-2010.nc
**2.** $H_0$, $\\chi^2$, R² and m s^{-1} in Python 3.11.7: (1) one, (2) two
```python
x = 99
```"""
    assert check_answer(answer, []) == []


def test_a_claim_says_where_it_stands_and_what_supports_it():
    answer = "The mean is 19.54, not 21.5."
    good, bad = check_answer(answer, ["nothing", "mean of readings: 19.54"])
    assert (good.where, good.excerpt) == ("evidence 2", "mean of readings: 19.54")
    assert (answer[bad.start : bad.end], bad.kind, bad.supported) == ("21.5", "number", False)


def test_a_claim_takes_in_the_whole_of_its_unit():
    assert verdicts("It blew at 120 km/h.", "36 km/h") == {"120 km/h": False}


PAPER = (
    "arXiv:2507.02046v2 | A. Author, B. Writer | 2025-07-02 | doi:10.1016/S0140-6736(97)11096-0 | "
    "https://example.org/papers/1 | astro-ph/0307465v1. We ﬁnd that 19 of 777 quasars are lensed "
    "by com-\npact objects, which is far more than stars can explain."
)
OTHER = "arXiv:2301.00001 | C. Scribe | 2023. Only 23 quasars vary."


@pytest.mark.parametrize(
    ("citation", "supported"),
    [
        *(
            (c, True)
            for c in ["arXiv:2507.02046", "2507.02046", "https://arxiv.org/pdf/2507.02046v1"]
        ),
        *((c, True) for c in ["astro-ph/0307465", "https://doi.org/10.1016/s0140-6736(97)11096-0"]),
        *((c, True) for c in ["http://www.example.org/papers/1/", "Author et al. (2025)"]),
        *((c, True) for c in ["Author and Writer, 2025", "10.48550/arXiv.2507.02046"]),
        *(
            (c, False)
            for c in ["arXiv:2401.99999", "arXiv:2507.0204", "hep-ph/0307465", "2401.99999"]
        ),
        *((c, False) for c in ["doi:10.1016/S0140-6736", "https://example.org/papers"]),
        *((c, False) for c in ["https://example.org/papers/12", "https://ample.org/papers/1"]),
        *((c, True) for c in ["Author+ 2025", "Author, A., & Writer, B. (2025)", "Áuthor [2025]"]),
        *((c, True) for c in ["example.org/papers/1", "astro‑ph/0307465"]),
        *((c, False) for c in ["Nobody+ 2025", "Nobody, A. B. (2025)", "Nobody [2025]"]),
        *((c, False) for c in ["IPCC, 2025", "Nobody\u00a0et\u00a0al.", "example.com/papers/1"]),
        *((c, False) for c in ["Author et al. (2023)", "Nobody (2025)", "Author & Scribe, 2025"]),
    ],
)
def test_citations(citation, supported):
    (claim,) = check_answer(f"Quasars are lensed ({citation}).", [PAPER, OTHER])
    assert (claim.text, claim.kind, claim.supported) == (citation, "citation", supported)


def test_a_cited_number_must_be_in_that_source_or_be_computed():
    answer = "It finds 19, or 2.4%, and 23 (arXiv:2507.02046). And 777 vary. (Scribe, 2023) 23."
    claims = check_answer(answer, [PAPER, OTHER, "2.445%"])
    assert [c.text for c in claims if not c.supported] == ["23", "777"]


def test_copied_wording_must_keep_its_own_number():
    source = (
        "Mortality among the treated patients after a year was 12%. " + "More text follows. " * 20
    )
    other = "An unrelated survey of something else found that 15% agreed. " * 6
    assert verdicts(
        "Mortality among the treated patients after a year was 15%.", source, other
    ) == {"15%": False}
    assert verdicts("In the survey, 15% agreed.", source, other) == {"15%": True}


@pytest.mark.parametrize(
    ("quoted", "supported"),
    [
        ("“We find that”", True),
        ('"lensed by compact objects."', True),
        ("«quasars are lensed … more than stars can explain»", True),
        ("'lensed by compact objects'", True),
        ("they write:\n\n> quasars are lensed by\n> compact objects", True),
        ("they write:\n\n> quasars are lensed by\n> dark objects", False),
        ("‘lensed by the stars’s dark objects’", False),
        ('"lensed by dark\nobjects"', False),
        ('"lensed by dark objects"', False),
        ('"stars can explain ... lensed by"', False),
    ],
)
def test_quotations(quoted, supported):
    (claim,) = check_answer(f'A "scare quote", then {quoted}', [PAPER])
    assert (claim.kind, claim.supported) == ("quotation", supported)


def test_apostrophes_and_callouts_are_not_quotations():
    answer = "The authors' view isn't the stars' fault.\n\n> **In short:** it is not known."
    assert check_answer(answer, []) == []


@pytest.mark.parametrize("form", ["{} & Writer 2025", "{}'s 2025 study", "{} (2025, p. 19)"])
def test_an_author_cited_in_running_text(form):
    assert all(verdicts(form.format("Author"), PAPER).values())
    assert not all(verdicts(form.format("Nobody"), PAPER).values())


def test_a_text_supports_itself_and_noise_never_crashes_the_check():
    atoms = [
        *"0123456789" * 3,
        *'.,-−%^(){}"× \n',
        "e",
        "10^",
        " hPa",
        " May ",
        "p<",
        "⁻⁴",
        *["k", "= ", r"\,", r"\text{e}", "<sup>", "</sup>", "**", "'", "°", "‑"],
        "٣",
        "Ab ",
    ]
    for seed in range(600):
        rng = random.Random(seed)
        noise = "".join(rng.choices(atoms, k=rng.randrange(1, 25)))
        assert all(noise[c.start : c.end] == c.text for c in check_answer(noise, [noise]))
        text = rng.choice([" and ", ", ", ". ", "\n"]).join(
            answer for _, answer in rng.sample(cases(SAME), 3)
        )
        assert all(verdicts(text, text).values()), text


def test_rounding_is_accepted_and_a_changed_digit_is_not():
    for seed in range(500):
        rng = random.Random(seed)
        value, digits = rng.uniform(1, 9) * 10.0 ** rng.randint(-12, 12), rng.randint(1, 6)
        assert all(verdicts(f"{value:.{digits}e}", repr(value)).values())
        assert not any(
            verdicts(f"{value * (1 + 3 * 10.0**-digits):.{digits + 1}e}", repr(value)).values()
        )


BUOY = "Mean and warming of buoy readings [18.4, 18.9, 19.7, 20.1, 20.6]?"


def unsupported(*turns, tools=("calculate",), question=BUOY):
    """What fails in the last turn, which the model gives again when asked to repair it."""
    result = play(*turns, turns[-1], tools=tools)[0].run(question)
    assert result.stop_reason == "answered"
    return [claim.text for claim in result.unsupported]


def calculating(*expressions):
    return calls(*(("calculate", {"expression": expression}) for expression in expressions))


def test_computed_numbers_pass_and_the_models_own_do_not():
    good = calculating("mean([18.4, 18.9, 19.7, 20.1, 20.6])", "20.6 - 18.4")
    assert unsupported(good, "The mean is 19.54 and the warming 2.2.") == []
    assert unsupported(good, calculating("19.54 * 9/5 + 32"), "That is 67.2 °F.") == []
    assert unsupported("The mean is 21.5.") == ["21.5"]
    assert unsupported(calculating("107.5/5"), calculating("21.5*2"), "21.5, or 43.") == [
        "21.5",
        "43",
    ]
    assert unsupported(calculating("0.03", "0.04 +"), "p = 0.03 or 0.04") == ["0.03", "0.04"]


@pytest.mark.parametrize(
    ("expression", "percentage", "supported"),
    [
        ("(20.6 - 18.4) / 18.4 * 100", "12.0%", True),
        ("(20.6 - 18.4) / 18.4", "12%", True),
        ("100 * 2 / 5", "40%", True),
        ("100.0 * 3 / 1000", "0.3%", True),
        ("20.6 - 18.4", "2.2%", True),
        ("(20.6 - 18.4) / 18.4", "0.12%", False),
        ("8 * 5", "40%", False),
    ],
)
def test_a_computed_percentage_needs_no_sign_of_its_own(expression, percentage, supported):
    failed = unsupported(calculating(expression), f"It changed by {percentage}.")
    assert failed == ([] if supported else [percentage])


@pytest.mark.parametrize(
    "made",
    [
        [("query_data", {"sql": "SELECT avg(mass_g) AS mean FROM birds"})],
        [
            ("query_data", {"sql": "SELECT mass_g AS m FROM birds"}),
            ("inspect_data", {"name": "result_1"}),
        ],
    ],
)
def test_a_query_keeps_the_unit_in_its_columns_name(made):
    turns = [*map(calls, made), *["The mean is 4.25 kg, not 4.25 mg."] * 2]
    agent, _ = play(*turns, tools=None, files={"birds": {"mass_g": [4000, 4500]}})
    assert [claim.text for claim in agent.run("Mean mass?").unsupported] == ["4.25 mg"]


@pytest.mark.parametrize(
    ("expression", "value", "supported"),
    [
        ("1000 * 1.05 ** 10", "1,628.89", True),
        ("1000 * 0.95 ** 10", "598.7", True),
        ("1000 * 1.06 ** 10", "1,790.85", False),
        ("0.035 * 7", "0.245", True),
        ("0.036 * 7", "0.252", False),
        ("6.626e-34 * 3e8 / 500e-9 / 1.602e-19", "2.48", True),
        ("6.262e-34 * 3e8 / 500e-9 / 1.602e-19", "2.35", False),
        ("8.314 * 7", "58.2", True),
        ("8.3 * 7", "58.1", False),
        (f"21.5{'0' * 70}1 * 2", "43", False),
    ],
)
def test_operands_may_be_restated_or_be_constants(expression, value, supported):
    question = "Given a rate of 5%, 35 mL and 500 nm, what is it?"
    failed = unsupported(calculating(expression), f"It is {value}.", question=question)
    assert failed == ([] if supported else [value])


@pytest.mark.parametrize("query", ["arXiv:2401.99999 found 4.75", "2401.99999,4.75"])
@pytest.mark.parametrize("echo", [str, str.upper])
def test_a_search_that_repeats_its_query_supports_nothing(query, echo):
    search = tool(lambda query: f"Nothing for: {echo(query)}", name="search")
    answer = "It is 4.75 (arXiv:2401.99999; Nobody et al., 2021)."
    failed = unsupported(calls(("search", {"query": query})), answer, tools=[search])
    assert failed == ["4.75", "arXiv:2401.99999", "Nobody et al., 2021"]


def test_the_dates_of_a_result_are_not_echoes_of_the_period_asked_for():
    lowest = tool(lambda since: f"Since {since}, the lowest was on 2010-02-16.", name="lowest")
    turn = calls(("lowest", {"since": "2010-02-01"}))
    assert unsupported(turn, "16 February 2010, not 2010-02-01.", tools=[lowest]) == ["2010-02-01"]


def test_one_repair_turn_and_then_the_failure_stays_marked():
    agent, requests = play(calls(KS_CALL), "p = 0.03", "p = 0.04", "Never.", tools=["ks_test"])
    result = agent.run(KS_QUESTION)
    assert "- 0.03: it is not in the evidence" in requests[2]["messages"][-1]["content"]
    assert (result.answer, result.stop_reason, result.steps) == ("p = 0.04", "answered", 3)
    assert "p = 0.04 [unsupported]" in str(result)


def test_a_draft_survives_a_failed_repair_with_its_marks():
    result = play("p = 0.03", {"error": {"code": 400}}, tools=["calculate"])[0].run("p?")
    assert (result.stop_reason, result.answer, len(result.unsupported)) == ("error", "p = 0.03", 1)


def test_with_no_tools_the_answer_is_not_checked():
    result = play(scripted("It is 21.5."))[0].run(BUOY)
    assert (result.checked, result.claims) == (False, []) and "not checked" in str(result)


def test_references_come_from_metadata_and_numbers_from_the_cited_paper():
    first = Source(
        "arXiv:2507.02046",
        "Lensed",
        authors=("A. Author",),
        date="2025",
        passage="We find 19 lensed quasars in all.",
    )
    second = Source(
        "arXiv:2301.00001", "Steady", retracted=True, passage="Only 23 of the quasars vary at all."
    )
    search = tool(
        lambda: Output(f"{first.passage}\n{second.passage}", sources=(first, second)), name="search"
    )
    answer = "Author et al. (2025), A Title I Made Up, find 19 or 23."
    result = play(calls(("search", {})), answer, answer, tools=[search])[0].run("Quasars?")
    assert [claim.text for claim in result.unsupported] == ["23"]
    assert (result.references, result.sources) == ([first], [first, second])
    assert "A. Author (2025). Lensed. arXiv:2507.02046" in str(
        result
    ) and "Retracted: Steady" in str(result)
