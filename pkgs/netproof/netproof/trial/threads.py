"""Chooses the mails to apply: the newest version of each series, whole and without replies."""

from dataclasses import dataclass
from itertools import permutations

from netproof.errors import NetproofError
from netproof.program.processes import say
from netproof.trial import diffs
from netproof.trial.mails import Mail
from netproof.trial.subjects import Subject

# Each mail, in the order given, with all the mails of the operand that it came in.
type Sources = dict[Mail, list[Mail]]


@dataclass(eq=False)
class Series:
    """One version of a series. A single patch is a series of one."""

    parts: dict[int, Mail]

    @property
    def first(self) -> Mail:
        return self.parts[min(self.parts)]

    @property
    def subject(self) -> Subject:
        return self.first.subject

    @property
    def version(self) -> str:
        return f"{'RFC ' if self.subject.is_rfc else ''}v{self.subject.version}"

    @property
    def titles(self) -> set[str]:
        return {mail.subject.title for mail in self.parts.values()}

    @property
    def patches(self) -> list[Mail]:
        return [mail for number, mail in sorted(self.parts.items()) if number and mail.diff]

    @property
    def missing(self) -> list[int]:
        present = {mail.subject.number for mail in self.patches}
        return [number for number in range(1, self.subject.total + 1) if number not in present]

    def __str__(self) -> str:
        return f'{self.version} of "{self.subject.title}"'


def choose(operands: list[list[Mail]], *, has_plain_diffs: bool) -> list[list[Mail]]:
    """Return what to apply of each operand, and say what is passed over."""
    sources = {mail: operand for operand in operands for mail in operand}
    replies = [mail for mail in sources if _is_reply(mail, sources)]
    posted = [mail for mail in sources if mail not in replies and _is_posting(mail)]
    suggestions = [mail for mail in replies if mail.diff]
    if not has_plain_diffs and not any(mail.diff and mail.subject.number for mail in posted):
        taken = _only_suggestion(suggestions)
    else:
        _pass_over_suggestions(suggestions, sources)
        taken = _newest_patches(posted, sources)
        for mail in sources:
            if mail not in replies and mail not in posted:
                say(f"passing over {mail.name}, which holds no unified diff")
    if remarks := len(replies) - len(suggestions):
        say(f"passing over {remarks} {'reply' if remarks == 1 else 'replies'} without a diff")
    return [[mail for mail in taken if sources[mail] is operand] for operand in operands]


def _is_posting(mail: Mail) -> bool:
    return bool(mail.diff) or mail.subject.number == 0 or mail.subject.total > 1


def _is_reply(mail: Mail, sources: Sources) -> bool:
    """A reviewer can change the subject, or answer with a patch of their own."""
    ours = mail.subject
    for above in (each for each in sources if each.message_id in mail.ancestors):
        theirs = above.subject
        if not theirs.is_tagged or theirs.is_reply:
            continue
        is_next_part = ours.total == theirs.total and ours.number != theirs.number
        is_rival = mail.sender != above.sender and ours.version <= theirs.version
        if not ours.is_tagged or (is_rival and not is_next_part and ours.total == 1):
            return True
    return ours.is_reply


def _only_suggestion(suggestions: list[Mail]) -> list[Mail]:
    if len(suggestions) > 1:
        names = "".join(f"\n  {mail.name}" for mail in suggestions)
        raise NetproofError(f"only replies hold diffs; give the one that you mean alone:{names}")
    for mail in suggestions:
        say(f"taking the diff in {mail.name}, a reply, since there is no other patch")
    return suggestions


def _pass_over_suggestions(suggestions: list[Mail], sources: Sources) -> None:
    for mail in suggestions:
        if len(sources[mail]) == 1:
            raise NetproofError(
                f"{mail.name} is a reply with a diff, which may add to the other patches or"
                " replace them; leave it out, or give its diff without the mail's headers"
            )
        say(f"passing over {mail.name}, a reply with a diff")


def _newest_patches(posted: list[Mail], sources: Sources) -> list[Mail]:
    every = _group(posted, sources)
    newer = {old: [new for new in every if _replaces(new, old)] for old in every}
    successors = {
        old: max(found, key=lambda new: new.subject.version)
        for old, found in newer.items()
        if found
    }
    # Whoever names a few files of a new version means them to stand in for just those.
    patched_up = {
        old
        for old, new in successors.items()
        if newer[old] == [new] and new.missing and new.subject.total == old.subject.total
    }
    current = [series for series in every if series not in successors or series in patched_up]
    for old, new in permutations(current, 2):
        if old not in successors:
            _doubt_renaming(old, new, sources)

    taken = []
    for series in every:
        if series not in current:
            say(f"passing over {series}, which {successors[series].version} replaces")
            continue
        _require_whole(series, sources)
        if series in successors.values() or series.subject.version > 1:
            say(f"taking {series}")
        if 0 in series.parts:
            say(f"passing over {series.first.name}, a cover letter")
        for mail in series.patches:
            if series in patched_up and mail.subject.title in successors[series].titles:
                say(f"passing over {mail.name}, which {successors[series].version} replaces")
            else:
                taken.append(mail)
        places = [posted.index(mail) for mail in _named_alone(series, sources)]
        if places != sorted(places):
            say(f"applying the parts of {series} in the order given, not by their numbers")
    return taken


def _named_alone(series: Series, sources: Sources) -> list[Mail]:
    return [mail for mail in series.patches if len(sources[mail]) == 1]


def _group(posted: list[Mail], sources: Sources) -> list[Series]:
    every: list[Series] = []
    for mail in posted:
        number = mail.subject.number
        alike = [series for series in every if _kind(series.subject) == _kind(mail.subject)]
        for series in alike:
            twin = series.parts.get(number)
            if twin and (kept := _one_of(twin, mail, sources)):
                series.parts[number] = kept
                break
        else:
            with_room = [series for series in alike if number not in series.parts]
            if with_room:
                with_room[-1].parts[number] = mail
            else:
                every.append(Series({number: mail}))
    # A cover letter's subject is typed by hand, so its tags can differ from those of its parts.
    for cover in [series for series in every if list(series.parts) == [0]]:
        for series in every:
            fits = 0 not in series.parts and series.subject.total == cover.subject.total
            if fits and cover.first.message_id in series.first.ancestors:
                series.parts[0] = cover.first
                every.remove(cover)
                break
    return every


def _kind(subject: Subject) -> tuple[bool, int, int]:
    return subject.is_rfc, subject.version, subject.total


def _one_of(first: Mail, second: Mail, sources: Sources) -> Mail | None:
    """Of two mails with one version and number, return the one that counts, if only one does."""
    if first.subject.title != second.subject.title:
        return None
    is_same_mail = first.message_id and first.message_id == second.message_id
    if is_same_mail or first.diff.rstrip() == second.diff.rstrip():
        say(f"passing over {second.name}, a duplicate")
        return first
    if first.subject.is_resend != second.subject.is_resend:
        old, new = (first, second) if second.subject.is_resend else (second, first)
        say(f"passing over {old.name}, which was sent again")
        return new
    if sources[first] is sources[second]:
        raise NetproofError(
            f"{second.name} is there twice, with different diffs and the same version;"
            " give the mails that you mean as files of their own"
        )
    return None


def _replaces(new: Series, old: Series) -> bool:
    old_ids = {mail.message_id for mail in old.parts.values()}
    is_related = bool(new.titles & old.titles or new.first.ancestors & old_ids)
    return is_related and _is_newer(new.first, old.first)


def _is_newer(new: Mail, old: Mail) -> bool:
    # Versions can start again when an RFC becomes a patch.
    is_restart = new.subject.is_rfc != old.subject.is_rfc
    if is_restart and new.sent_at and old.sent_at and new.sent_at != old.sent_at:
        return new.sent_at > old.sent_at
    return (new.subject.version, old.subject.is_rfc) > (old.subject.version, new.subject.is_rfc)


def _doubt_renaming(old: Series, new: Series, sources: Sources) -> None:
    """A new version with new titles looks just like another change to the same files."""
    if old.first.sender != new.first.sender or not _is_newer(new.first, old.first):
        return
    old_files, new_files = (
        diffs.changed_files(b"".join(mail.diff for mail in series.patches)) for series in (old, new)
    )
    if old_files & new_files:
        doubt = f'{new} may be a new version of {old.version}, "{old.subject.title}"'
        if sources[old.first] is sources[new.first]:
            raise NetproofError(f"{doubt}; give the one that you mean, or each as its own operand")
        say(f"applying both, though {doubt}")


def _require_whole(series: Series, sources: Sources) -> None:
    """Files that are named one by one may be any choice of parts."""
    if not (missing := series.missing):
        return
    parts = f"part{'s' if len(missing) > 1 else ''} {', '.join(map(str, missing[:20]))}"
    lack = f"{series} lacks {parts}{' and more' if missing[20:] else ''} of {series.subject.total}"
    if len(_named_alone(series, sources)) < len(series.parts):
        raise NetproofError(
            f"{lack}; to judge some parts only, name their files one by one, without a cover letter"
        )
    say(f"going on, though {lack}")
