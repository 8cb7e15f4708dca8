"""`inquiro replay`."""

from argparse import Namespace

from inquiro.agent.replays import replay
from inquiro.base.text import counted, one_line, printable


def main(options: Namespace) -> int:
    report = replay(options.run, options.files)
    lines = [
        f"{counted(report.recomputed, 'call')} recomputed, {report.played} played from the record, "
        f"{counted(report.claims, 'claim')} checked again.",
        *(f"Unsupported: {claim}" for claim in report.unsupported),
        *([f"Differs: {change}" for change in report.differences] or ["Everything matches."]),
    ]
    print("\n".join(printable(one_line(line, 400)) for line in lines))
    return 1 if report.differences else 0
