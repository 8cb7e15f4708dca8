"""Arithmetic with units, parsed and evaluated here: nothing is handed to Python to run."""

from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.tool import tool


@tool(read_only=True, replayable=True)
def calculate(expression: str, context: Context) -> Output:
    """Do arithmetic exactly, from the original numbers: 2^10, sqrt, ln, log10, sin, pi, and sum,
    mean, median, stdev, min, max, first, last of a list or a list's name, as in mean(A). Knows
    units and constants (c, h, G, k_B, N_A, m_e, M_sun): h*c/(500 nm) to eV; 20 degC to K.
    """
    from inquiro.tools.calculator.result import evaluate

    return evaluate(expression, context.tables)
