"""What a format with binary numbers must know of a number's digits."""

from decimal import Decimal


def fits_double(digits: str) -> bool:
    """Whether the nearest float is read back as this very number."""
    if len(digits) <= 15 and "e" not in digits and "E" not in digits:
        return True
    if digits.lstrip("-").isdigit():  # past this, neighbours share a float
        return len(digits) <= 17 and abs(int(digits)) <= 2**53
    number, exact = float(digits), Decimal(digits)
    # Other programs spell a float with 17 digits, where Python finds fewer.
    return Decimal(repr(number)) == exact or Decimal(f"{number:.17g}") == exact
