"""Which change `try` takes from mails, commits and config fragments."""

import subprocess
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netproof.errors import NetproofError
from netproof.trial import commits, fragments, patches, subjects
from netproof.trial.git import Git


@pytest.fixture
def git(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Git("git", tmp_path / "work")


def diff(mark):
    return f"--- a/file\n+++ b/file\n@@ -1 +1,2 @@\n line\n+{mark}\n"


def mail(subject, mark=None, headers="", sender="author"):
    return (
        f"From mboxrd@z Thu Jan  1 00:00:00 1970\nFrom: {sender}@example.invalid\n{headers}"
        f"Subject: {subject}\n\nWords.\n{diff(mark) if mark else ''}\n"
    )


def marks(found):
    lines = [line for patch in found for line in patch.diff.decode().splitlines()]
    return " ".join(line[1:] for line in lines if line[:1] == "+" and line[:3] != "+++")


def taken(git, *contents):
    paths = [Path(f"{number}.eml") for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(content)
    return marks(patches.find(git, paths))


ROOT, BELOW = "Message-ID: <root@x>\n", "In-Reply-To: <root@x>\n"
COVER = mail("[PATCH 0/2] all", "interdiff", ROOT)
A1, B1 = mail("[PATCH 1/2] a", "a1"), mail("[PATCH 2/2] b", "b1")
A2, B2 = mail("[PATCH net v2 1/2] a", "a2"), mail("[PATCHv2 2/2] renamed", "b2")
SINGLE = mail("[PATCH] a", "a1", ROOT)
REPLY = mail("Re: [PATCH 1/2] a", "review")


@pytest.mark.parametrize(
    ("operands", "expected", "said"),
    [
        ([B2 + A1 + A2 + B1], "a2 b2", 'passing over v1 of "a", which v2 replaces'),
        ([COVER, A1, B1, A2, B2], "a2 b2", 'taking v2 of "a"'),
        ([COVER, A1, B1], "a1 b1", "0.eml, a cover letter"),
        ([A1 + A2 + B2], "a2 b2", "v2 replaces"),
        ([mail("[PATCH v10] a", "new") + mail("[PATCH v9] a", "old")], "new", "taking v10"),
        ([SINGLE + mail("[PATCH v2] renamed", "a2", BELOW)], "a2", "taking v2"),
        ([mail("[RFC] a", "rfc") + SINGLE], "a1", "passing over RFC v1"),
        (
            [
                mail("[RFC v3] a", "rfc", "Date: 1 Jan 2026 10:00 +0000\n")
                + mail("[PATCH] a", "a1", "Date: 2 Jan 2026 10:00 +0000\n")
            ],
            "a1",
            "passing over RFC v3",
        ),
        ([A1 + B1 + A1], "a1 b1", "a duplicate"),
        ([A1 + B1 + mail("[PATCH RESEND 1/2] a", "again")], "again b1", "sent again"),
        ([A1 + B1 + mail("[PATCH 1/2] c", "c") + mail("[PATCH 2/2] d", "d")], "a1 b1 c d", ""),
        ([SINGLE + mail("[PATCH] mine", "rival", BELOW, "reviewer")], "a1", "a reply"),
        ([SINGLE + mail("another idea", "idea", BELOW)], "a1", "a reply"),
        ([mail("[RFC 0/1] all", None, ROOT) + mail("[PATCH 1/1] a", "a", BELOW)], "a", "cover"),
        ([REPLY], "review", "no other patch"),
        ([SINGLE, mail("[PATCH v3] other", "other")], "a1 other", "applying both"),
        ([B1], "b1", "lacks part 1 of 2"),
        ([B1, A1], "b1 a1", "in the order given"),
        ([A2, A1, B1], "a2 b1", "1.eml, which v2 replaces"),
        ([mail("[PATCH v3 1/2] a", "a3"), A1, B1, A2, B2], "a3 b2", "lacks part 2"),
    ],
)
def test_the_right_mails_are_taken(git, capsys, operands, expected, said):
    assert taken(git, *operands) == expected
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(
    "prefix", ["[EXTERNAL] Re:", "AW:", "RE :", "Re[2]:", "Отв:", "=?gb2312?B?tPC4tDo=?="]
)
def test_a_reply_in_any_language_is_passed_over(git, prefix):
    assert taken(git, A1 + mail(f"{prefix} [PATCH 1/2] a", "review") + B1) == "a1 b1"


@pytest.mark.parametrize(
    ("operands", "message"),
    [
        ([mail("[PATCH 1/3] a", "a") + mail("[PATCH 3/3] c", "c")], "lacks part 2 of 3"),
        ([COVER, A1], "lacks part 2 of 2"),
        ([A1 + mail("[PATCH 2/2] b")], "lacks part 2 of 2"),
        ([A1 + B1 + A2], 'v2 of "a" lacks part 2 of 2'),
        ([SINGLE + mail("[PATCH] a", "other")], "twice, with different diffs"),
        ([SINGLE + mail("[PATCH v2] renamed", "a2")], "may be a new version"),
        ([A1, B1, REPLY], "2.eml is a reply with a diff"),
        ([REPLY + REPLY], "only replies hold diffs"),
        ([mail("[PATCH] a", "a", "Content-Type: text/html\n")], "only as HTML"),
    ],
)
def test_an_unsure_change_is_refused(git, operands, message):
    with pytest.raises(NetproofError, match=message):
        taken(git, *operands)


@pytest.mark.parametrize("is_attached", [False, True])
def test_the_html_copy_of_a_mail_is_left_out(git, is_attached):
    message = EmailMessage()
    message["Subject"] = "[PATCH] a"
    message.set_content("See below." if is_attached else diff("é<"))
    message.add_alternative(f"<pre>\n{diff('é&lt;')}</pre>", subtype="html")
    if is_attached:
        message.add_attachment(diff("é<").encode(), "application", "octet-stream")
    assert taken(git, message.as_bytes().decode()) == "é<"


@pytest.fixture
def repository(git):
    def run(*arguments):
        author = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
        return subprocess.check_output(["git", *author, *arguments], text=True)

    run("init", "-q")
    run("config", "diff.context", "0")
    for mark in ("base", "one", "two"):
        Path("file").write_text(f"context\n{mark}\n")
        run("add", "file")
        run("commit", "-qm", mark)
    return run


def test_a_log_is_applied_oldest_first(git, repository):
    for options in ([], ["--reverse"], ["--oneline"], ["--color", "--decorate", "--stat"]):
        assert taken(git, repository("log", "-p", *options, "HEAD~2..")) == "one two"


def test_commits_are_a_line_or_refused(git, repository):
    assert marks(commits.in_range(git, Path(), "HEAD~2..HEAD")) == "one two"
    (only,) = commits.in_range(git, Path(), "HEAD~")
    assert only.diff.endswith(b" context\n-base\n+one\n")
    side = repository("commit-tree", "-m", "side", "-p", "HEAD~2", "HEAD^{tree}").strip()
    merge = repository("commit-tree", "-m", "both", "-p", "HEAD", "-p", side, "HEAD^{tree}").strip()
    for revisions, message in {
        "HEAD..HEAD~": "holds no commit",
        "typo..HEAD": "cannot list typo..HEAD",
        f"HEAD..{merge}": "holds the merge",
        f"HEAD...{side}": "not one line",
    }.items():
        with pytest.raises(NetproofError, match=message):
            commits.in_range(git, Path(), revisions)
    with pytest.raises(NetproofError, match="use --commits"):
        patches.find(git, [Path("main..topic")])


@given(
    st.sampled_from(["", "[list] ", "Fwd: ", "EXTERNAL: ", "*** SPAM *** "]),
    st.sampled_from(["PATCH", "RFC PATCH", "patch net-next", "PATCH 6.12", "PATCH v6.12"]),
    st.tuples(st.integers(1, 99), st.integers(0, 99), st.integers(1, 99)),
    st.text("abv2/: ", min_size=1).map(lambda title: f"net: {title}x"),
)
def test_a_subject_gives_back_its_tags(before, tag, numbers, title):
    text = "{}[{} v{} {:02}/{}] {}".format(before, tag, *numbers, title)
    subject = subjects.parse(text)
    assert (subject.version, subject.number, subject.total) == numbers
    assert (subject.title, subject.is_reply) == (title, False)
    assert subjects.parse(f"SV: {text}").is_reply


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("# CONFIG_B is not set  # why", "# CONFIG_B is not set"),
        ("CONFIG_B = Y # why", "CONFIG_B=y"),
        ("CONFIG_B=0xFF", "CONFIG_B=0xFF"),
        (r'CONFIG_B="a=\"b # c\""', r'CONFIG_B="a=\"b # c\""'),
    ],
)
def test_a_config_line_keeps_its_meaning(line, expected):
    text = f"# this is not set by default\n# CONFIG_C=y\n{line}\n"
    assert list(map(str, fragments.parse("in", text).settings)) == [expected]


@pytest.mark.parametrize(
    "line",
    [
        "# config_b is not set",
        "# CONFIG_B not set",
        "# CONFIG_B isn't set",
        "# CONFIG_B is not set for now",
        "# IPV6 is not set",
        "CONFIG_B=yes",
    ],
)
def test_a_config_line_that_would_do_nothing_is_refused(line):
    with pytest.raises(NetproofError, match="in:2: expected"):
        fragments.parse("in", f"CONFIG_A=y\n{line}\n")


@settings(max_examples=50)
@given(st.text('ab #=\\"'), st.sampled_from(["", " ", ' # a "remark"']))
def test_any_config_string_survives(text, remark):
    value = '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
    assert fragments.parse("in", f"CONFIG_A={value}{remark}").settings[0].value == value
