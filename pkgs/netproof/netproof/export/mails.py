"""Reads and writes mails as `git format-patch` lays them out."""

import email.policy
from dataclasses import dataclass
from email.message import EmailMessage
from email.parser import BytesParser
from pathlib import Path

# A subject stays on one line, up to the length that mail allows.
_POLICY = email.policy.default.clone(max_line_length=998)


@dataclass(frozen=True)
class Mail:
    headers: bytes
    # The subject without its tag.
    title: str
    # Never parsed, so that a diff keeps every byte.
    body: bytes

    def numbered(self, number: int, total: int) -> bytes:
        message = _parse(self.headers)
        message.replace_header("Subject", f"[PATCH {position(number, total)}] {self.title}")
        return message.as_bytes(unixfrom=True) + self.body


def position(number: int, total: int) -> str:
    """Padded as git does it, so that subjects sort."""
    return f"{number:0{len(str(total))}}/{total}"


def read_patch(file: Path) -> Mail:
    headers, _, body = file.read_bytes().partition(b"\n\n")
    subject = str(_parse(headers)["Subject"])
    return Mail(headers, subject.removeprefix("[PATCH] "), body)


def _parse(headers: bytes) -> EmailMessage:
    return BytesParser(EmailMessage, policy=_POLICY).parsebytes(headers)
