"""The parts of an ODCS 3 contract that bear on the data."""

from typing import Any, Literal

import msgspec

Texts = str | list[str]


class Relationship(msgspec.Struct):
    to: Texts
    source: Texts = msgspec.field(name="from", default="")


class Element(msgspec.Struct, rename="camel"):
    """A table, a column, or what is inside one."""

    name: str = ""
    id: str = ""
    physical_name: str = ""
    logical_type: str = ""
    logical_type_options: dict[str, Any] = {}
    required: bool = False
    unique: bool = False
    primary_key: bool = False
    semantic_type: str = "column"
    enum: list[Any] | None = None
    properties: list["Element"] = []
    items: "Element | None" = None
    map: Any = None
    relationships: list[Relationship] = []
    quality: list[dict[str, Any]] = []

    @property
    def stored_name(self) -> str:
        return self.physical_name or self.name

    @property
    def choices(self) -> list[Any] | None:
        return self.enum and [item.get("value") if type(item) is dict else item for item in self.enum]


class Server(msgspec.Struct):
    type: str = ""
    path: str = ""
    format: str = ""


class Document(msgspec.Struct, rename="camel"):
    kind: Literal["DataContract"]
    api_version: str
    schema: list[Element] = []
    servers: list[Server] = []
