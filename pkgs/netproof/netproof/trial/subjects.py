"""Parses a mail's subject, such as `[PATCH net-next v2 1/3] vlan: tune`."""

import re
from dataclasses import dataclass

# A list or a gateway can put tags of its own before the author's.
_PATCH_TAG = re.compile(r"\[[^][]*?(?:\bPATCH|\bRFC|\b\d+/\d+\b)[^][]*\]", re.IGNORECASE)
_LEADING_TAGS = re.compile(r"(?:\s*\[[^][]*\])*\s*")
_RELAYED = re.compile(r"\[[^][]*\]|\b(?:fwd?|wg|tr|ext|external)\s*:", re.IGNORECASE)
_COLON = "[:\N{FULLWIDTH COLON}]"
# Without a tag after it, only the word tells a reply from a subsystem's name.
_REPLY_WORD = re.compile(rf"\s*(?:re|aw|sv|antw|odp|回复|答复|回覆)\s*{_COLON}", re.IGNORECASE)
_VERSION = re.compile(r"(?:\b|(?<=PATCH)|(?<=RFC))v(\d{1,3})(?![\w.])", re.IGNORECASE)
_PART = re.compile(r"\b(\d{1,4})\s*/\s*(\d{1,4})\b")


@dataclass(frozen=True)
class Subject:
    title: str
    is_reply: bool
    is_tagged: bool = False
    is_rfc: bool = False
    is_resend: bool = False
    version: int = 1
    # The n and m of [PATCH n/m]. A cover letter is number 0.
    number: int = 1
    total: int = 1


def parse(text: str) -> Subject:
    tag = _PATCH_TAG.search(text)
    before = _RELAYED.sub("", text[: tag.start()] if tag else text).strip()
    is_reply = bool(_REPLY_WORD.match(before))
    if tag and re.search(f"{_COLON}$", before):
        is_reply = True
    # Text such as `net: follow [RFC 4541]` is a title.
    if not tag or (re.search(rf"{_COLON}\s*\w", before) and not is_reply):
        return Subject(text.strip().casefold(), is_reply)

    title = _LEADING_TAGS.sub("", text[tag.start() :], count=1)
    tags = text[: len(text) - len(title)].upper()
    version, part = _VERSION.search(tags), _PART.search(tags)
    return Subject(
        title=title.strip().casefold(),
        is_reply=is_reply,
        is_tagged=True,
        is_rfc="RFC" in tags,
        is_resend="RESEND" in tags or "REPOST" in tags,
        version=int(version[1]) if version else 1,
        number=int(part[1]) if part else 1,
        total=int(part[2]) if part else 1,
    )
