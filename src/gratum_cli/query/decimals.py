"""Where DuckDB's decimals need help to be exact."""

import re
from typing import NamedTuple

MAX_DIGITS = 38
_INTERPOLATES = re.compile(r"\b(median|mad|quantile_cont|percentile_cont)\s*\(", re.IGNORECASE)
_ALL_COLUMNS = re.compile(r"(\b(select|distinct)|[(,.])\s*\*|/\*|\*/", re.IGNORECASE)

# DuckDB divides decimals as doubles, so that 0.3 / 0.1 is 2.9999999999999996. Whole numbers divide with
# one rounding, which leaves a quotient of up to 15 digits exact.
# The lambdas have each operand bound and computed once. Else the time would double with each nested /.
DIVISION = """
CREATE TEMP MACRO gratum_divide(a, b) AS system.main."/"(a, b);
CREATE TEMP MACRO gratum_is_whole(a, unit) AS gratum_divide(round(a * unit), unit) = a;
CREATE TEMP MACRO gratum_divide_scaled(a, b) AS list_transform(
    [10 ^ greatest(0, 14 - floor(log10(greatest(abs(a), abs(b), 1e-8))))],
    lambda unit: CASE WHEN gratum_is_whole(a, unit) AND gratum_is_whole(b, unit)
        THEN gratum_divide(round(a * unit), round(b * unit)) ELSE gratum_divide(a, b) END
)[1];
CREATE TEMP MACRO gratum_quotient(a, b) AS gratum_divide(a, b), (a DOUBLE, b DOUBLE) AS
    CASE WHEN a = trunc(a) AND b = trunc(b) THEN gratum_divide(a, b) ELSE gratum_divide_scaled(a, b) END;
CREATE TEMP MACRO "/"(a, b) AS
    list_transform([{'a': a, 'b': b}], lambda pair: gratum_quotient(pair.a, pair.b))[1]
"""


class Scaling(NamedTuple):
    """How many decimal places a query leaves its columns."""

    most: int  # longer fractions are DOUBLE if doubles hold them, as they hold what a program computed
    spare: int  # added, since a median is cut to its column's scale: that of 1.5 and 2.0 would be 1.7

    @classmethod
    def of(cls, sql: str) -> "Scaling":
        multiplies = "*" in _ALL_COLUMNS.sub("", sql)  # a product has the places of all its factors
        return cls(most=9 if multiplies else 20, spare=4 if _INTERPOLATES.search(sql) else 0)
