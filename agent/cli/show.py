"""`inquiro show`: list the saved runs, or print one."""

import sys
from argparse import Namespace

from inquiro.agent.record import list_runs, outline
from inquiro.agent.result import Result
from inquiro.base.text import one_line, printable


def main(options: Namespace) -> int:
    if options.run or options.format:
        print(Result.load(options.run or "last").export(options.format or "text"))
    elif paths := list_runs():
        for path in paths:
            question, ending = outline(path)
            print(printable(f"{path.stem}  {ending:14}  {one_line(question, 70)}"))
    else:
        print("No runs have been saved yet.", file=sys.stderr)
    return 0
