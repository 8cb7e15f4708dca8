"""The command line's grammar."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence

from inquiro.agent.views import FORMATS

_COMMANDS = """other commands:
  inquiro tool [NAME [JSON]]       list the tools, or run one with no model and no key
  inquiro show [RUN] [--as FORMAT] list the saved runs, or print or export one
  inquiro replay RUN               run it again offline, and report what differs
  inquiro mcp                      serve the tools to an MCP host"""
_RUN = "a run's id, the path of its record, or 'last'"


def parse(argv: Sequence[str]) -> tuple[str, Namespace]:
    forms = {"tool": _tool, "show": _show, "replay": _replay, "mcp": _mcp}
    if argv and argv[0] in forms:
        return argv[0], forms[argv[0]]().parse_intermixed_args(argv[1:])
    parser = _ask()
    options = parser.parse_intermixed_args(argv)
    if options.question is None and options.after is None:
        parser.error("ask a question, in quotes (see inquiro --help)")
    if options.after is None and (options.deny is not None or options.edit):
        parser.error("--deny and --edit go with --continue")
    return "ask", options


def _ask() -> ArgumentParser:
    parser = ArgumentParser(
        "inquiro",
        usage='inquiro "QUESTION" [options]',
        description="Answer a scientific question from papers and data, and check the answer.",
        epilog=_COMMANDS,
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("question", nargs="?", metavar="QUESTION")
    _add_files(parser)
    add("-m", "--model", help="a model's name, local, or local:HUB_NAME_OR_FOLDER")
    _add_tools(parser)
    add(
        "--continue",
        dest="after",
        nargs="?",
        const="last",
        metavar="RUN",
        help="resume a run, or ask a follow-up (default: the last run)",
    )
    add("--max-steps", type=int, metavar="N", help="model turns (default: 10)")
    add("--max-cost", type=float, metavar="USD", help="default: 1")
    add("--alpha", type=float, help="the significance level (default: 0.05)")
    add("--private", action="store_true", help="only providers that keep no prompts")
    approval = parser.add_mutually_exclusive_group().add_argument
    approval("--yes", action="store_true", help="approve every call")
    approval("--deny", metavar="REASON", help="deny the call for which the run is waiting")
    approval("--edit", metavar="JSON", help="approve that call, with these arguments")
    add("--json", action="store_true", help="print the result as one JSON object")
    return parser


def _tool() -> ArgumentParser:
    parser = ArgumentParser("inquiro tool", description="List the tools, describe one, or run it.")
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("arguments", nargs="?", metavar="JSON", help="its arguments")
    _add_files(parser)
    _add_tools(parser)
    return parser


def _show() -> ArgumentParser:
    parser = ArgumentParser("inquiro show", description="List the saved runs, or print one.")
    parser.add_argument("run", nargs="?", metavar="RUN", help=_RUN)
    parser.add_argument("--as", dest="format", choices=FORMATS, type=str.lower)
    return parser


def _replay() -> ArgumentParser:
    parser = ArgumentParser("inquiro replay", description="Verify a run, with no key or network.")
    parser.add_argument("run", metavar="RUN", help=_RUN)
    _add_files(parser)
    return parser


def _mcp() -> ArgumentParser:
    parser = ArgumentParser("inquiro mcp", description="Serve the tools over MCP, on stdio.")
    _add_files(parser)
    return parser


def _add_files(parser: ArgumentParser) -> None:
    text = "attach a table, a grid, a document or a folder; may be repeated"
    parser.add_argument(
        "-f", "--file", dest="files", action="append", default=[], metavar="PATH", help=text
    )


def _add_tools(parser: ArgumentParser) -> None:
    text = "comma-separated: built-in tools' names, FILE.py, all (the default) or none"
    parser.add_argument("--tools", metavar="LIST", help=text)
    parser.add_argument("--mcp", metavar="CONFIG", help="add the tools of an mcpServers JSON file")
