"""A bit for each byte of a block, in words of 64. With &, | and ~ they tell much about all bytes at once."""

import numpy as np

from gratum_cli.engine.batches.vectors import Vector

Bits = Vector


def bits_of(mask: Vector) -> Bits:
    words = np.zeros(len(mask) // 64 + 1, "<u8")
    packed = np.packbits(mask, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def bits_at(places: Vector, size: int) -> Bits:
    mask = np.zeros(size, bool)
    mask[places] = True
    return bits_of(mask)


def mask_of(bits: Bits) -> Vector:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool)


def places_of(bits: Bits) -> Vector:
    return np.flatnonzero(mask_of(bits))


def count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def after(bits: Bits) -> Bits:
    """The bytes that follow these."""
    moved = bits << 1
    moved[1:] |= bits[:-1] >> 63
    return moved


def in_strings(data: bytes) -> Bits:
    """The bytes between double quotes, where a backslash escapes as in JSON. With the opening quote."""
    text = np.frombuffer(data, np.uint8)
    quotes = bits_of(text == ord('"'))
    if b"\\" in data:
        slashes = np.flatnonzero(text == ord("\\"))
        firsts = np.maximum.accumulate(slashes * (np.diff(slashes, prepend=-2) > 1))  # of those that touch
        quotes &= ~after(bits_at(slashes[(slashes - firsts) & 1 == 0], len(text)))
    return toggled(quotes)


def toggled(bits: Bits) -> Bits:
    """From the first of these up to the second, from the third up to the fourth, and so on."""
    for distance in 1, 2, 4, 8, 16, 32:
        bits = bits ^ (bits << distance)
    bits[1:] ^= -np.bitwise_xor.accumulate(bits[:-1] >> 63)  # all ones, after an odd number
    return bits
