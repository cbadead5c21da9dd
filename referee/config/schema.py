"""Check a document against a pydantic model, and word the first complaint for the file's writer."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from referee.config.yaml_file import Document, keyword
from referee.util.text import nearest


class Section(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                advice = "Put a space after the colon." if ":" in key else nearest(key, cls.model_fields)
                raise PydanticCustomError("unknown_key", "{advice}", {"advice": advice, "key": key})
        return data


def _whole(value: Any) -> Any:
    if isinstance(value, str):
        if re.fullmatch(r"\s*[1-9]\d{0,2}\.\d{3}\s*", value):
            raise ValueError(f"{value} could be a thousand times more or less. Write it without the point")
        return re.sub(r"(?<=\d)[, \xa0\u202f](?=\d{3}(?!\d))", "", value)
    return value


Whole = Annotated[int, BeforeValidator(_whole)]
Keyword = BeforeValidator(lambda value: keyword(value) if isinstance(value, str) else value)

_SHAPES = {
    "model_type": "keys and values, as in `key: value`",
    "dict_type": "keys and values, as in `{key: value}`",
    "list_type": "a list, as in [a, b] or lines that start with `- `",
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number, with no unit and a point for decimals",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}
_Model = TypeVar("_Model", bound=Section)


def validate(document: Document, model: type[_Model]) -> _Model:
    try:
        return model.model_validate({} if document.data is None else document.data)
    except ValidationError as errors:
        error = min(errors.errors(), key=lambda error: document.line(error["loc"]))
    place, kind, context = error["loc"], error["type"], error.get("ctx", {})
    key = next((part for part in reversed(place) if isinstance(part, str)), "the file")
    if kind == "unknown_key":
        raise document.error((*place, context["key"]), f"unknown key {context['key'][:80]!r}. {context['advice']}")
    if kind == "missing":
        raise document.error(place, f"the key {key!r} is missing. Add it.")
    if kind == "value_error":
        raise document.error(place, f"{key}: {str(context['error']).rstrip('.')}.".replace("?.", "?"))
    subject = f"an entry of {key}" if place and isinstance(place[-1], int) else key
    if kind in ("too_long", "too_short"):
        bound = f"at most {context['max_length']:,}" if kind == "too_long" else f"at least {context['min_length']}"
        raise document.error(place, f"{subject} must list {bound}, not {context['actual_length']:,}.")
    demand = f"must be {_SHAPES[kind]}" if kind in _SHAPES else re.sub(r"^\w+ should", "must", error["msg"])
    given = f", not {error['input'][:80]!r}" if isinstance(error["input"], str) else ""
    raise document.error(place, f"{subject} {demand}{given}.")
