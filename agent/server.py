"""The built-in tools and the evidence check, served to any MCP host. It needs no key or model."""

import itertools
import json
import mimetypes
import time
from base64 import b64encode
from typing import Any

import anyio.to_thread
from mcp import MCPError, types
from mcp.server.lowlevel import Server

from inquiro.agent.events import CallFinished
from inquiro.agent.evidence import gather
from inquiro.agent.evidence.check import Check, passages_of
from inquiro.agent.jobs import Job, failed, scrub
from inquiro.agent.limits import MAX_QUESTION, Limits
from inquiro.agent.record import list_runs, outline
from inquiro.agent.result import Result
from inquiro.backends.messages import ToolCall
from inquiro.base import settings
from inquiro.base.errors import InquiroError, ToolError
from inquiro.base.text import one_line
from inquiro.tools.builtin import BUILTIN
from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.registry import Registry
from inquiro.tools.tool import tool

MAX_RESOURCE = 10 * 2**20
_LISTED_RUNS = 100
_CHECK = (
    "Last, pass your answer to check_answer, and correct or remove whatever it does not support."
)
_PROMPTS = {
    "literature_review": (
        "topic",
        "Write a short review of the literature on this topic: {}\n\nSearch with search_arxiv and "
        "search_openalex, and read the key papers with read_paper. Cite by arXiv id or DOI as you "
        "go. Say where sources disagree, and where you read only an abstract.",
    ),
    "hypothesis_test": (
        "hypothesis",
        "Test this hypothesis on the attached data: {}\n\nLook at the data with inspect_data, and "
        "choose the test before you see its result. Refer to data by table name; do not retype it. "
        "Report the statistic, p-value, effect size, and the counts used and dropped.",
    ),
}


class Service:
    """One host's session. Its calls share the attached files, and the tables that they make."""

    def __init__(self, context: Context) -> None:
        settings.keep_keys_secret()
        self._context, self._numbers = context, itertools.count(1)
        self._finished: list[CallFinished] = []
        names = [name for name in BUILTIN if name != "ask_user"]
        self._tools = Registry([*names, tool(self.check_answer, read_only=True)]).offered(context)
        self.server: Server[Any] = Server(
            "inquiro",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
            on_list_prompts=_list_prompts,
            on_get_prompt=_get_prompt,
        )

    def check_answer(self, answer: str, evidence: list[str] | None = None) -> Output:
        """Check each number, citation and quotation of an answer against the evidence.

        Args:
            answer: The text to check.
            evidence: One text for each source. Default: this session's tool results.
        """
        if len(answer) > MAX_QUESTION:
            raise ToolError(f"The answer is longer than {MAX_QUESTION:,} characters.")
        passages = gather.evidence(self._finished) if evidence is None else passages_of(evidence)
        claims = Check(answer).against(passages)
        failures = [f"{claim.text}: {claim.reason}" for claim in claims if not claim.supported]
        verdict = f"{len(claims) - len(failures)} of {len(claims)} claims are supported."
        return Output("\n".join([verdict, *failures]), {"claims": claims}, evidence="")

    async def _list_tools(self, *_: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=each.name,
                description=each.arguments.description,
                input_schema=each.arguments.schema,
                annotations=types.ToolAnnotations(
                    read_only_hint=each.read_only, destructive_hint=each.needs_approval
                ),
            )
            for each in self._tools
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, _: Any, request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        finished = await anyio.to_thread.run_sync(self._run, request, abandon_on_cancel=True)
        output = finished.output
        content: list[types.ContentBlock] = [types.TextContent(text=output.text)]
        content += [
            types.ImageContent(data=f.png_base64, mime_type="image/png") for f in output.figures
        ]
        if finished.status != "ok":
            return types.CallToolResult(content=content, is_error=True)
        self._context.keep(output)
        self._finished.append(finished)
        fields = {
            "text": output.text,
            "data": output.data,
            "sources": list(map(vars, output.sources)),
        }
        return types.CallToolResult(content=content, structured_content=fields)

    def _run(self, request: types.CallToolRequestParams) -> CallFinished:
        number, limits, found = next(self._numbers), Limits(), self._tools.get(request.name)
        call = ToolCall(str(number), request.name, json.dumps(request.arguments or {}))
        deadline = time.monotonic() + ((found and found.timeout) or limits.tool_seconds)
        context = self._context.for_call(number, deadline)
        # The conversation is the host's, so the arguments stand in for the user's words.
        context.user_words = [call.arguments]
        try:
            prepared = self._tools.prepare(call.name, call.arguments, context)
        except InquiroError as error:
            return CallFinished(call, scrub(failed(error)), "error")
        return Job(call, *prepared, deadline).result(limits.result_characters)

    async def _list_resources(self, *_: Any) -> types.ListResourcesResult:
        named = [(f"files/{file.name}", file.label) for file in self._context.files]
        named += [
            (f"runs/{p.stem}", one_line(outline(p)[0], 100)) for p in list_runs()[-_LISTED_RUNS:]
        ]
        resources = [
            types.Resource(uri=f"inquiro://{path}", name=name or path) for path, name in named
        ]
        return types.ListResourcesResult(resources=resources)

    async def _read_resource(
        self, _: Any, request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            contents = await anyio.to_thread.run_sync(self._contents, request.uri)
        except (InquiroError, OSError) as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return types.ReadResourceResult(contents=[contents])

    def _contents(self, uri: str) -> types.TextResourceContents | types.BlobResourceContents:
        # The URI is only ever compared with what is on offer; it never becomes a path.
        if run := {f"inquiro://runs/{path.stem}": path for path in list_runs()}.get(uri):
            text = Result.load(run).export("markdown")
            return types.TextResourceContents(uri=uri, text=text, mime_type="text/markdown")
        if not (
            path := {f"inquiro://files/{f.name}": f.path for f in self._context.files}.get(uri)
        ):
            raise ToolError(f"There is no resource {uri}.")
        if path.stat().st_size > MAX_RESOURCE:
            raise ToolError(f"{path.name} is over {MAX_RESOURCE >> 20} MB; use the tools on it.")
        data, kind = path.read_bytes(), mimetypes.guess_type(path)[0]
        try:
            return types.TextResourceContents(
                uri=uri, text=settings.redact(data.decode()), mime_type=kind
            )
        except UnicodeDecodeError:
            return types.BlobResourceContents(
                uri=uri, blob=b64encode(data).decode(), mime_type=kind
            )


async def _list_prompts(*_: Any) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            description=text.partition(":")[0],
            arguments=[types.PromptArgument(name=argument, required=True)],
        )
        for name, (argument, text) in _PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=prompts)


async def _get_prompt(_: Any, request: types.GetPromptRequestParams) -> types.GetPromptResult:
    if request.name not in _PROMPTS:
        raise MCPError(types.INVALID_PARAMS, f"The prompts are: {', '.join(_PROMPTS)}.")
    argument, text = _PROMPTS[request.name]
    if not (value := (request.arguments or {}).get(argument)):
        raise MCPError(types.INVALID_PARAMS, f"{request.name} needs the argument {argument}.")
    content = types.TextContent(text=f"{text.format(value)} {_CHECK}")
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])
