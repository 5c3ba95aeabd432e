"""Reads a mailbox: each mail's diff, and what its headers say about its place in a thread."""

import email
import email.policy
import email.utils
import re
import tempfile
from dataclasses import dataclass
from email.message import Message
from pathlib import Path

from netproof.errors import NetproofError
from netproof.trial import diffs, files, subjects
from netproof.trial.git import Git

_HEADERS = re.compile(
    rb"\s*(?:From .*\n)?(?:[\w.-]+:.*\n(?:[ \t].*\n)*)*?Subject:",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Mail:
    name: str
    subject: subjects.Subject
    # Empty if it has none.
    diff: bytes
    # The subject and the text above the diff.
    message: bytes
    sender: str
    sent_at: int | None
    message_id: str
    # The IDs of the mails above it in its thread.
    ancestors: frozenset[str]


def is_mailbox(content: bytes) -> bool:
    return bool(_HEADERS.match(content))


def read(git: Git, name: str, content: bytes) -> list[Mail]:
    with tempfile.TemporaryDirectory(prefix="netproof-") as folder:
        git.require("mailsplit", "-b", f"-o{folder}", given=content.lstrip())
        split = sorted(Path(folder).iterdir(), key=lambda path: int(path.name))
        return [_read_one(git, name, path, is_alone=len(split) == 1) for path in split]


def _read_one(git: Git, mailbox: str, path: Path, *, is_alone: bool) -> Mail:
    message = email.message_from_bytes(path.read_bytes())
    headers = {name.lower(): value for name, value in message.raw_items()}
    unfolded = " ".join(headers.get("subject", "").split())
    text = str(email.policy.default.header_factory("subject", unfolded))
    name = mailbox if is_alone else f"{mailbox}: {text}"
    subject = subjects.parse(text)

    parts = [part for part in message.walk() if not part.is_multipart()]
    html = [part for part in parts if part.get_content_type() == "text/html"]
    # Writing a mail out again would mend or move a malformed header.
    plain = [
        part.as_bytes() if message.is_multipart() else path.read_bytes()
        for part in parts
        if part not in html
    ]
    halves = [_halves_of(git, part, path.parent) for part in plain]
    diff = b"".join(dict.fromkeys(diff for _, diff in halves))
    words = next((words for words, diff in halves if diff), b"")
    if not diff and (is_alone or not subject.is_reply) and any(map(_shows_hunk, html)):
        raise NetproofError(f"{name} has its diff only as HTML; get the patch as plain text")

    date = email.utils.parsedate_tz(headers.get("date", ""))
    above = f"{headers.get('references', '')} {headers.get('in-reply-to', '')}"
    return Mail(
        name=name,
        subject=subject,
        diff=diff,
        message=f"Subject: {text}\n\n".encode(errors="replace") + words,
        sender=email.utils.parseaddr(headers.get("from", ""))[1].lower(),
        sent_at=email.utils.mktime_tz(date) if date else None,
        message_id=headers.get("message-id", "").strip().strip("<>"),
        ancestors=frozenset(re.findall(r"<([^<>]+)>", above)),
    )


def _halves_of(git: Git, part: bytes, scratch: Path) -> tuple[bytes, bytes]:
    # With -n, a charset that git cannot convert does no harm.
    git.require("mailinfo", "-n", str(scratch / "message"), str(scratch / "diff"), given=part)
    words, diff = (
        files.with_line_feeds((scratch / name).read_bytes()) for name in ("message", "diff")
    )
    return words, diff if diffs.holds_diff(diff) else b""


def _shows_hunk(html: Message) -> bool:
    body = html.get_payload(decode=True)
    return isinstance(body, bytes) and b"@@ -" in body
