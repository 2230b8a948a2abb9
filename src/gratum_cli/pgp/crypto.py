"""OpenPGP, from file to file, with pysequoia."""

import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import pysequoia
from pysequoia.packet import PacketPile, Tag

from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import show

# Otherwise Sequoia maps its input into memory, which then grows with the file.
os.environ.setdefault("SEQUOIA_DONT_MMAP", "1")

Conversion = Callable[[str, str], None]  # from the file at one path to the file at another
_NO_KEY = "No key to decrypt"
_ARMORED = re.compile(rb"-----BEGIN PGP [A-Z ]+-----.*?-----END PGP [A-Z ]+-----", re.DOTALL)


class Undecipherable(Exception):
    """Why one file cannot be decrypted. The message goes on from its name."""


def encrypter(
    key_files: Sequence[str], recipients: Sequence[str], password: str | None, armor: bool
) -> Conversion:
    keys = _chosen(_read_keys(key_files, pysequoia.Cert), recipients, lambda key: key)
    for key in keys:
        _check_usable(key)

    def encrypt(source: str, target: str) -> None:
        try:
            pysequoia.encrypt_file(
                source, target, keys, passwords=[password] if password else [], armor=armor
            )
        except RuntimeError as error:
            raise Failure(f"cannot encrypt {source}: {_cause(error)}.") from error

    return encrypt


def decrypter(key_files: Sequence[str], recipients: Sequence[str], password: str | None) -> Conversion:
    """When it raises, the target may hold plain text that failed the integrity check."""
    keys = _chosen(_read_keys(key_files, pysequoia.Tsk), recipients, pysequoia.Tsk.extract_certificate)
    ways: list[dict[str, Any]] = [{"decryptor": decryptor} for decryptor in _unlocked(keys, password)]
    ways += [{"passwords": [password]}] if password else []

    def decrypt(source: str, target: str) -> None:
        # The library also takes a message that was never encrypted: one that any password opens.
        if _opens(source, os.devnull, {"passwords": [secrets.token_hex()]}):
            raise Undecipherable("is not encrypted")
        if not any(_opens(source, target, way) for way in ways):
            raise Undecipherable(f"is not encrypted for {'any of these keys' if keys else 'this password'}")

    return decrypt


def _opens(source: str, target: str, way: dict[str, Any]) -> bool:
    try:
        pysequoia.decrypt_file(source, target, **way)
    except RuntimeError as error:
        cause = _cause(error)
        if "(os error" in cause:
            raise Failure(f"cannot decrypt {source}: {cause}.") from error
        if _NO_KEY not in cause:
            raise Undecipherable(
                f"is damaged, cut off or no PGP message that gratum reads ({cause})"
            ) from error
        return False
    return True


def _read_keys(paths: Sequence[str], kind: Any) -> list[Any]:
    keys = []
    for path in paths:
        with open(path, "rb") as file:
            content = file.read()
        if content.startswith((b"\xff\xfe", b"\xfe\xff")):  # `gpg --export -a > file` in PowerShell
            content = content.decode("utf-16", errors="replace").encode()
        try:
            found = [
                key for block in _ARMORED.findall(content) or [content] for key in kind.split_bytes(block)
            ]
        except RuntimeError:
            found = []
        if not found:
            option = "--export" if kind is pysequoia.Cert else "--export-secret-keys"
            raise Failure(f"{path} holds no PGP key. Write one to a file with gpg {option}.")
        keys += found
    return keys


def _chosen(keys: list[Any], recipients: Sequence[str], public: Callable[[Any], Any]) -> list[Any]:
    chosen = []
    for recipient in recipients:
        found = [key for key in keys if _is_named(public(key), recipient)]
        if len({public(key).fingerprint for key in found}) != 1:
            names = ", ".join(_name(public(key)) for key in (found or keys)[:5])
            how_many = "several keys match" if found else "no key matches"
            raise UsageError(
                f"{how_many} {show(recipient)}. Give the address or fingerprint of one of: {names}."
            )
        chosen += found
    return chosen or keys


def _is_named(key: Any, recipient: str) -> bool:
    """An address must match whole, so that al@example.com never picks hal@example.com."""
    wanted = recipient.strip().casefold()
    digits = wanted.replace(" ", "").removeprefix("0x")
    if len(digits) >= 8 and key.fingerprint.endswith(digits):
        return True
    if re.fullmatch(r"[^\s<>@]+@[^\s<>]+", wanted):
        return any(wanted in re.split(r"[\s<>]", user.casefold()) for user in _users(key))
    return bool(wanted) and any(wanted in user.casefold() for user in _users(key))


def _check_usable(key: Any) -> None:
    try:
        if key.is_revoked or (key.expiration and key.expiration < datetime.now(UTC)):
            state = "is revoked" if key.is_revoked else f"expired on {key.expiration.date()}"
            raise Failure(f"the key {_name(key)} {state}. Ask its owner for a new one.")
        pysequoia.encrypt(b"", [key])
    except RuntimeError as error:
        raise Failure(f"the key {_name(key)} cannot encrypt: {_cause(error)}.") from error


def _unlocked(keys: list[Any], password: str | None) -> list[Any]:
    """A decryptor for each subkey that opens."""
    decryptors, causes = [], []
    for key in keys:
        for part in _one_for_each_subkey(key):
            for attempt in dict.fromkeys((None, password)):
                try:
                    decryptors.append(part.decryptor(attempt))
                    break
                except RuntimeError as error:
                    causes.append(_cause(error))
    if decryptors or not keys:
        return decryptors
    if all("No suitable" in cause for cause in causes):
        raise Failure(_why_useless(keys[0]))
    if password is None:
        raise UsageError("the secret key has a passphrase. Name its variable with --password-env.")
    raise Failure("the passphrase from --password-env does not unlock the secret key.")


def _why_useless(key: Any) -> str:
    name = _name(key.extract_certificate())
    if not any(
        packet.tag in (Tag.SecretKey, Tag.SecretSubkey) for packet in PacketPile.from_bytes(bytes(key))
    ):
        return f"the key {name} is a public key. Export the secret one with gpg --export-secret-keys."
    return (
        f"the key {name} has no subkey to decrypt with: it is expired, revoked, ElGamal or only for signing. "
        "Renew an expired one with gpg --quick-set-expire."
    )


def _one_for_each_subkey(key: Any) -> Iterator[Any]:
    """The library decrypts with a key's first subkey only, so each comes as a key of its own."""
    groups: list[list[Any]] = [[]]
    for packet in PacketPile.from_bytes(bytes(key)):
        if packet.tag in (Tag.SecretSubkey, Tag.PublicSubkey):
            groups.append([])
        groups[-1].append(packet)
    for subkey in [*groups[1:], []]:
        yield pysequoia.Tsk.from_packets(groups[0] + subkey)


def _users(key: Any) -> list[str]:
    with suppress(RuntimeError):
        return list(map(str, key.user_ids))
    return []


def _name(key: Any) -> str:
    return " ".join([key.fingerprint[-16:].upper(), *map(show, _users(key)[:1])])


def _cause(error: RuntimeError) -> str:
    """The last in the library's chain of causes."""
    chain = str(error).partition("Stack backtrace:")[0].strip()
    return re.sub(r"^\d+: ", "", chain.rpartition("\n")[2].strip())
