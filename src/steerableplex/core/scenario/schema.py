"""The JSON Schema of a scenario file, for editors.

The loader reads every value as text and converts it, whereas an editor goes by YAML's own types. So here
text may look like a number, and a number may be in quotes.
"""

from typing import Any, get_args

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from steerableplex.core.scenario.model import ProvocationKind, Scenario
from steerableplex.core.scenario.variables import NAME

_OR_VARIABLE = rf"|\$\{{{NAME}\}}"
_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$" + _OR_VARIABLE
_WHOLE_NUMBER = r"^[-+]?[0-9]+(\.0*)?$" + _OR_VARIABLE
_TRUTH = r"^([Yy](es|ES)?|[Nn][oO]?|[Oo](n|N|ff|FF)|[Tt](rue|RUE)?|[Ff](alse|ALSE)?|0|1)$" + _OR_VARIABLE


class _AsEditorsRead(GenerateJsonSchema):
    """Where a value has several types, the first is the one to document."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        text = super().str_schema(schema)
        may_be_empty = not {"minLength", "pattern"} & text.keys()
        if "pattern" in text:
            text["pattern"] += _OR_VARIABLE
        return text | {"type": ["string", "number", "boolean", *["null"] * may_be_empty]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        variable = {"type": "string", "pattern": _OR_VARIABLE[1:]}
        return {"type": "string", "anyOf": [super().literal_schema(schema), variable]}

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return super().float_schema(schema) | {"type": ["number", "string"], "pattern": _NUMBER}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return super().int_schema(schema) | {"type": ["integer", "string"], "pattern": _WHOLE_NUMBER}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"type": ["boolean", "string", "integer"], "pattern": _TRUTH, "minimum": 0, "maximum": 1}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """A key is left out, not given as null."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        field = super().default_schema(schema)
        if field.get("default") in (None, "", [], {}):
            field.pop("default", None)
        return field

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def scenario_schema() -> dict[str, Any]:
    """With every check that is installed. `steerableplex check` also finds what a schema cannot."""
    schema = Scenario.model_json_schema(schema_generator=_AsEditorsRead)
    keys, parts = schema["properties"], schema["$defs"]
    del parts["Goal"]["required"]
    parts["Goal"] |= {"anyOf": _each("do", "say", "press"), "not": {"required": ["say", "press"]}}
    parts["Provocation"]["oneOf"] = _each(*get_args(ProvocationKind))
    parts["LineConditions"]["dependentRequired"] = {"noise": ["snr_db"]}
    shorthand = parts["Goal"]["properties"]["do"]
    keys["goals"] |= {"minItems": 1, "items": {"anyOf": [keys["goals"]["items"], shorthand]}}
    keys["tags"]["type"] = ["array", "string"]
    keys["matrix"]["additionalProperties"]["type"] = ["array", "string", "number", "boolean"]
    del keys["line"]["default"], keys["max_seconds"]["default"]  # Their descriptions give the real ones.
    # A heading with nothing under it is as good as absent.
    keys["line"]["anyOf"] = [{"$ref": keys["line"].pop("$ref")}, {"type": "null"}]
    for key in keys.keys() - {"goals", "line"}:
        types = keys[key]["type"]
        keys[key]["type"] = list(dict.fromkeys([*([types] if isinstance(types, str) else types), "null"]))
    heading = {"$schema": _AsEditorsRead.schema_dialect, "title": "SteerablePlex scenario"}
    return (
        heading
        | schema
        | heading
        | {"description": schema["description"].split("\n")[0], "required": ["goals"]}
    )


def _each(*keys: str) -> list[JsonSchemaValue]:
    return [{"required": [key]} for key in keys]
