"""How a contract says that the cells of a field are to be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    name: str
    type: str = "any"
    format: str = ""
    missing: tuple[str, ...] = ("",)
    trues: tuple[str, ...] = ("true", "True", "TRUE", "1")
    falses: tuple[str, ...] = ("false", "False", "FALSE", "0")
    decimal: str = "."
    group: str = ""
    bare: bool = True  # no unit or sign stands around a number
    zoned: bool | None = None  # whether a time must, or must not, have a zone

    @property
    def is_plain_number(self) -> bool:
        """Then the CSV reader may type it, which is faster."""
        return self.type in ("integer", "number") and self == Field(self.name, self.type)
