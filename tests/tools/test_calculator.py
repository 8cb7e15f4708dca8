import math
import random
import subprocess
import sys
from fractions import Fraction

import pytest

from inquiro.tools import Context, Table, ToolError, run_tool


def calculate(expression, question=""):
    context = Context()
    context.hear(question)
    return run_tool("calculate", {"expression": expression}, context)


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("2^10", "1024"),
        ("2**10 =", "1024"),
        ("1_000 * 3", "3000"),
        ("2 * 3^2 + 1", "19"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2^-1", "0.5"),
        ("20.6-18.4", "2.2"),
        ("0.1 + 0.2 - 0.3", "0"),
        ("floor(1/3 * 3)", "1"),
        ("2^64 + 1", "18446744073709551617"),
        ("1.5 × 10⁻³ − 1e-3", "0.0005"),
        ("8^(1/3)", "2"),
        ("cbrt(-27)", "-3"),
        ("sqrt(2)", "1.4142135623731"),
        ("2pi", "6.28318530717959"),
        ("sin(pi)", "0"),
        ("cos(60°)", "0.5"),
        ("degrees(atan2(1, 1))", "45"),
        ("log(e^2) + log10(1000) + log(8, 2)", "8"),
        ("math.exp(-1000)", "5.07595889754946e-435"),
        ("(1 + 1e-50)^1e50", "2.71828182845905"),
        ("round(2.675, 2)", "2.68"),
        ("round(-2.5)", "-3"),
        ("5! + comb(200,198)", "20020"),
        ("15% * 200", "30"),
        ("10 % 3 + 7 // 2", "4"),
        ("mean([18.4, 18.9, 19.7, 20.1, 20.6])", "19.54"),
        ("sum([100,200,300])", "600"),
        ("median(1, 9, 2, 4)", "3"),
        ("stdev([10000000.1, 10000000.2, 10000000.3])", "0.1"),
        ("[1, 2] * [3, 4] + 1", "[4, 9]"),
    ],
)
def test_arithmetic(expression, shown):
    assert calculate(expression).evidence == shown


@pytest.mark.parametrize(
    ("expression", "value", "unit"),
    [
        ("36 km/h to m/s", 10, "m/s"),
        ("10 km / 2 h", 5, "km/h"),
        ("60 km/h * 30 min", 30, "km"),
        ("5 in to cm", 12.7, "cm"),
        ("100 m² in ha", 0.01, "ha"),
        ("1 km + 20 m", 1.02, "km"),
        ("1 km / 20 m", 50, ""),
        ("1 atm to hPa", 1013.25, "hPa"),
        ("sqrt(4 m^2)", 2, "m"),
        ("h*c/(500 nm) to eV", 2.479683968664, "eV"),
        ("4.18 J/(g*K) * 100 g * 10 K", 4180, "J"),
        ("1 eV/(h*c) to 1/cm", 8065.54393735, "cm^-1"),
        ("2 kg * g", 19.6133, "N"),
        ("2 G M_sun / c^2 to km", 2.9532500761, "km"),
        ("1/(70 km/s/Mpc) to Gyr", 13.9684603096, "Gyr"),
        ("2 mol * N_A", 1.204428152e24, ""),
        ("60 rpm / turn to Hz", 1, "Hz"),
        ("20 degC to K", 293.15, "K"),
        ("-10 °C to °F", 14, "°F"),
        ("300 K to degC", 26.85, "°C"),
        ("20.6 degC - 18.4 degC", 2.2, "Δ°C"),
        ("(20.6 degC - 18.4 degC) to degF", 3.96, "Δ°F"),
        ("20 degC + 9 delta_degF", 25, "°C"),
        ("mean(10 degC, 68 degF)", 15, "°C"),
        ("stdev([1, 2, 3] degC) to K", 1, "K"),
        ("0.2 degC/decade * 50 year", 1, "Δ°C"),
        ("4186 J/(kg degC) * 2 kg * 10 delta_degC", 83720, "J"),
        ("k_B * (20 degC to K)", 4.0473725435e-21, "J"),
    ],
)
def test_units_and_constants(expression, value, unit):
    assert calculate(expression).data == {"value": pytest.approx(value, 1e-10, 0), "unit": unit}


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        *[
            (huge, "too large or too small")
            for huge in (
                "9**9**9",
                "9^-9^9",
                "1e999999999",
                "pow(10, 10^100)",
                "(10^999)^(10^999)",
                "1e999 * 1e999",
                "exp(1e9)",
                "1000000000!",
                "comb(10^18, 10^9)",
                "perm(10^900, 3000)",
                "round(1, 10^9)",
                "1 km^(10^9) to m^(10^9)",
                "erfc(100)",
            )
        ],
        ("1+" * 5000 + "1", "longer than 10,000"),
        ("(" * 41 + "1" + ")" * 41, "nested"),
        ("1^" * 100 + "1", "nested"),
        ("[" + "1, " * 1000 + "1]" + "*1" * 200, "operations"),
        *[
            (comma, "comma in .* is ambiguous")
            for comma in ("1,016", "995,06 + 1", "max(1,016, 2)", "log(1,234)", "mean(1,5, 2,5)")
        ],
        *[
            (unclear, "temperature or a difference")
            for unclear in (
                "k_B * 20 degC",
                "20 degC + 10 degC",
                "30 degC / 15 degC",
                "20 degC - 5 K",
                "(300 K - 290 K) to degC",
                "sigma * (20 degC)^4",
            )
        ],
        ("1/2pi", "ambiguous"),
        ("200 + 10%", "ambiguous"),
        ("60 rpm to Hz", "2 pi"),
        ("1 km + 1 s", "different things"),
        ("5 kW*h to J", "different things.*h is the planck constant"),
        ("ln(2 m)", "pure number"),
        ("3 dB + 3 dB", "linear unit"),
        ("1/0", "divides by zero"),
        ("tan(pi/2)", "divides by zero"),
        ("sqrt(-1)", "no real"),
        ("ln(0)", "no real"),
        ("sqrt(1, 2)", "does not take 2"),
        ("[1, 2] + [1, 2, 3]", "do not pair up"),
        ("1 000", "Unexpected '000'"),
        ("", "incomplete"),
        ("__import__('os')", "no function"),
        ("(1).__class__", "Unexpected"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_the_cause(expression, cause):
    with pytest.raises(ToolError, match=cause):
        calculate(expression)


def test_the_questions_lists_are_known_by_name():
    question = "Readings A = [18.4, 18.9, 19.7, 20.1, 20.6] and B = [1, NaN, 3]"
    assert calculate("mean(A)", question).data["value"] == 19.54
    assert calculate("last(A) - first(A)", question).finding == "last(A) - first(A) = 2.2"
    assert calculate("A[-1] - A[0]", question).data["value"] == 2.2
    assert calculate("2 A * 3 V to W", question).data["value"] == 6
    assert "2 values, leaving out 1 missing" in calculate("mean(B * 2)", question).text
    with pytest.raises(ToolError, match="Named lists: A, B"):
        calculate("mean(a)", question)


def test_a_table_of_several_columns_is_not_a_list():
    context = Context(tables={"t1": Table("t1", {"x": [1], "y": [2]})})
    with pytest.raises(ToolError, match="query_data"):
        run_tool("calculate", {"expression": "sum(t1)"}, context)


def test_a_result_names_the_operands_that_it_rests_on():
    output = calculate("107.5/5")
    assert (output.evidence, output.operands) == ("21.5", ("107.5", "5"))


@pytest.mark.parametrize("echo", ["0.03", "-(0.03)", "3e-2 km", "abs(0.03)", "[0.03, 7]"])
def test_an_echo_is_no_evidence(echo):
    assert calculate(echo).evidence == ""


def test_the_text_says_how_a_constant_was_read():
    assert "h is the planck constant" in calculate("h * 2 Hz").text


def random_sum(rng, depth):
    """An expression with only the parentheses that precedence needs, and its value."""

    def factor():
        if depth and rng.random() < 0.3:
            text, value = random_sum(rng, depth - 1)
            text = f"({text})"
        else:
            text = f"{rng.randint(1, 999) / 10}"
            value = Fraction(text)
        exponent, sign = rng.choice([1, 1, 2, 3]), rng.choice([1, 1, -1])
        return f"{'-' * (sign < 0)}{text}^{exponent}", sign * value**exponent

    def term():
        text, value = factor()
        other, size = factor()
        if size and rng.random() < 0.5:
            return f"{text}/{other}", value / size
        return f"{text} * {other}", value * size

    (left, a), (right, b) = term(), term()
    return (f"{left} + {right}", a + b) if rng.random() < 0.5 else (f"{left} - {right}", a - b)


def test_random_expressions_keep_their_precedence():
    rng = random.Random(1)
    for _ in range(100):
        text, value = random_sum(rng, 2)
        assert math.isclose(calculate(text).data["value"], value, rel_tol=1e-15), text


def test_any_jumble_gives_a_value_or_a_tool_error():
    rng = random.Random(2)
    pieces = "1 0 2.5 9e99 ( ) ( ) [ ] , + - * / ^ % ! to in km h degC pi A mean( log( round( ²"
    answered = 0
    for _ in range(3000):
        text = " ".join(rng.choices(pieces.split(), k=rng.randint(1, 7)))
        try:
            answered += bool(calculate(text, "A = [1, 2, nan]").text)
        except ToolError as error:
            assert str(error)
    assert answered > 100


def test_plain_arithmetic_loads_no_heavy_library():
    code = (
        "import sys; from inquiro.tools import run_tool;"
        "run_tool('calculate', {'expression': 'mean([1, 2]) * sin(pi) + 2^10'});"
        "sys.exit(bool({'numpy', 'pint'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
