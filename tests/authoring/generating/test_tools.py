import json

import pytest

from steerableplex import InputError
from steerableplex.authoring.generating.tools import AgentTool, Parameter, parse_tools

SCHEMA = {
    "type": "object",
    "properties": {"size": {"type": "string", "enum": ["S", "L"]}},
    "required": ["size"],
}
ABOUT = {"name": "order", "description": "Place an order."}
FUNCTION = {**ABOUT, "parameters": SCHEMA}
BY_REFERENCE = {
    "$defs": {"Size": {"type": "string", "enum": ["S", "L"]}},
    "properties": {"size": {"anyOf": [{"$ref": "#/$defs/Size"}, {"type": "null"}]}},
    "required": ["size"],
}


@pytest.mark.parametrize(
    "given",
    [
        pytest.param([{"type": "function", "function": FUNCTION}, {"type": "web_search"}], id="chat"),
        pytest.param(
            {"type": "session.update", "session": {"tools": [{"type": "function", **FUNCTION}]}},
            id="realtime",
        ),
        pytest.param({"model": "claude", "tools": [{**ABOUT, "input_schema": SCHEMA}]}, id="anthropic"),
        pytest.param(
            {"jsonrpc": "2.0", "result": {"tools": [{**ABOUT, "inputSchema": BY_REFERENCE}]}}, id="mcp"
        ),
        pytest.param([{"functionDeclarations": [FUNCTION]}], id="gemini"),
        pytest.param(FUNCTION, id="one"),
    ],
)
def test_each_format_gives_the_same_tool(given):
    size = Parameter("size", choices=["S", "L"], is_required=True)
    assert parse_tools(json.dumps(given), "t.json") == [AgentTool("order", "Place an order.", [size])]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('{"a": 1}', "has no tools"),
        ('[{"name": " ", "type": 1}]', "a tool's name"),
    ],
    ids=["broken", "deep", "other", "nameless"],
)
def test_a_file_without_tools_is_refused(text, problem):
    with pytest.raises(InputError, match=f"t.json.*{problem}"):
        parse_tools(text, "t.json")
