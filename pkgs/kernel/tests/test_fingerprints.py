import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

SCRIPTS = Path(__file__).parents[1]
PATCHES = SCRIPTS.parents[1] / "patches"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

DEV = """\
static struct sk_buff *validate_xmit_skb(struct sk_buff *skb);

static struct sk_buff *validate_xmit_skb(struct sk_buff *skb)
{
	/* Tags come first. */
	skb = validate_xmit_vlan(skb);
	return skb;
}

void roam(struct entry *f)
{
	lock();
	f->dst = port;
}
"""
LIST = """\
# A comment.

patch     vlan-tx/plain-packets
files     net/*.c
function  validate_xmit_skb
why       It is skipped.

patch     bridge-fdb/one bridge-fdb/other
files     net/*.c
what      the writers of dst
matches   ->dst=[^=]
why       They must move the entry.
"""
PLANTED = DEV.replace("\treturn skb;", "\tskb->mark = 0;\n\treturn skb;")


def run(script, *arguments):
    command = ["bash", SCRIPTS / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def set_release(tree, release):
    names = ("VERSION", "PATCHLEVEL", "SUBLEVEL")
    lines = [f"{name} = {number}\n" for name, number in zip(names, release.split("."), strict=True)]
    (tree / "Makefile").write_text("".join(lines))


@pytest.fixture
def rests_on(tmp_path, monkeypatch):
    (file := tmp_path / "rests-on").write_text(LIST)
    monkeypatch.setenv("RESTS_ON", str(file))
    for version in ("6.12", "6.1"):
        (tmp_path / f"series-{version}").write_text(
            "# Order.\nvlan-tx/6.18/plain-packets.patch a:b\nbridge-fdb/other.patch a:c\n"
        )
    return file


@pytest.fixture
def tree(tmp_path, rests_on):
    """A tree that has been reviewed."""
    (folder := tmp_path / "linux" / "net").mkdir(parents=True)
    (folder / "dev.c").write_text(DEV)
    set_release(folder.parent, "6.12.9")
    assert run("fingerprints.sh", "--record", folder.parent).returncode == 0
    return folder.parent


def check(tree, code, *arguments):
    (tree / "net/dev.c").write_text(code)
    return run("fingerprints.sh", tree, *arguments)


@pytest.mark.parametrize(
    "code",
    [
        DEV,
        DEV.replace("Tags come first.", "f->dst = 0; }\n * They're first."),
        DEV.replace("\n{\n", " { // why\n").replace("\t", "  ").replace("\n", "\r\n"),
        DEV.replace("lock();", "if (f->dst == port)\n\t\treturn;"),
        DEV + "int other(void)\n{\n\treturn validate_xmit_skb(0);\n}\n",
    ],
    ids=["same", "comment", "layout", "a reader", "a caller"],
)
def test_a_change_that_no_patch_rests_on_passes(tree, code):
    result = check(tree, code)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_function_may_move_to_another_listed_file(tree):
    (tree / "net/dev.c").rename(tree / "net/xmit.c")
    assert run("fingerprints.sh", tree).returncode == 0


@pytest.mark.parametrize(
    ("code", "patch", "finding"),
    [
        (PLANTED, "vlan-tx/plain-packets", "a change in validate_xmit_skb()"),
        (DEV.replace("_skb(", "("), "vlan-tx/plain-packets", "no trace of validate_xmit_skb()"),
        (DEV.replace("lock();", "f->dst = 0;"), "bridge-fdb/other", "a change in the writers"),
        (DEV + "void f(void) { f->dst = 0; }", "bridge-fdb/other", "a change in the writers"),
    ],
)
def test_a_change_names_the_patch_and_the_code(tree, code, patch, finding):
    result = check(tree, code)
    assert result.returncode == 1
    assert f"{patch} may be unsafe: Linux 6.12.9 has {finding}" in result.stderr
    assert result.stderr.count("may be unsafe") == 1


def test_a_patch_that_is_left_out_does_not_count(tree):
    assert check(tree, PLANTED, "6.12.9", "bridge-fdb/one").returncode == 0
    assert check(tree, PLANTED, "6.12.9", "vlan-tx/plain-packets").returncode == 1


@pytest.mark.parametrize(("release", "status"), [("6.12.200", 0), ("6.12", 0), ("6.1.9", 1)])
def test_a_review_holds_for_its_own_version_only(tree, release, status):
    assert check(tree, DEV, release, "vlan-tx/plain-packets").returncode == status


def test_recording_adds_reviews_and_changes_nothing_else(tree, rests_on):
    (tree / "net/dev.c").write_text(PLANTED)
    set_release(tree, "6.12.10")
    for _ in range(2):
        assert run("fingerprints.sh", "--record", tree).returncode == 0
    text = rests_on.read_text()
    assert re.findall(r"reviewed  \w+ (.*)", text) == ["6.12.9", "6.12.10", "6.12.9 6.12.10"]
    assert re.sub("reviewed .*\n", "", text) == LIST
    assert check(tree, PLANTED).returncode == check(tree, DEV).returncode == 0


def test_the_text_shows_what_changed(tree):
    (tree / "net/dev.c").write_text(PLANTED)
    assert "\n    skb->mark=0;\n" in run("fingerprints.sh", "--text", tree).stdout


@pytest.mark.parametrize(
    "spoilt",
    [
        LIST.replace("why       It is skipped.\n", ""),
        LIST.replace("what      the writers of dst\n", ""),
        LIST.replace("skipped.\n\n", "skipped.\n"),
        LIST.replace("function ", "fn "),
        LIST.replace("->dst=", "(dst"),
        LIST + "reviewed  0123456789ab\n",
        "files  net/dev.c\n" + LIST,
    ],
)
def test_a_spoilt_list_is_refused_and_left_alone(tree, rests_on, spoilt):
    rests_on.write_text(spoilt)
    assert run("fingerprints.sh", "--record", tree).returncode == 2
    assert rests_on.read_text() == spoilt


def test_what_is_no_tree_of_ours_is_refused(tree):
    assert "usage" in run("fingerprints.sh", tree / "Makefile").stderr
    assert "no Makefile" in run("fingerprints.sh", tree / "net").stderr
    set_release(tree, "5.15.1")
    assert "no series for Linux 5.15" in run("fingerprints.sh", tree).stderr


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(("code", "status"), [(DEV.replace("Tags", "VLANs"), 0), (PLANTED, 1)])
def test_the_fit_judges_the_source_as_it_was_before_the_patches(tree, code, status, packed):
    (tree / "net/dev.c").write_text(code)
    (patch := tree.parent / "our.patch").write_text(
        "--- a/net/dev.c\n+++ b/net/dev.c\n@@ -6 +6 @@\n"
        "-\tskb = validate_xmit_vlan(skb);\n+\tskb = ours(skb);\n"
    )
    source = shutil.make_archive(tree, "gztar", tree.parent, "linux") if packed else tree
    out = tree.parent / "out"
    result = run("fit-series.sh", source, "6.12.10", out, f"vlan-tx/plain-packets={patch}")
    assert result.returncode == status
    for text in (
        "validate_xmit_skb()",
        'excludePatches = [ "vlan-tx/plain-packets" ];',
        "--record",
    ):
        assert (text in result.stderr) == bool(status)


def entries():
    for block in (PATCHES / "rests-on").read_text().split("\n\n"):
        fields = re.findall(r"^(\w+) +(.*)", block, re.MULTILINE)
        if fields:
            reviews = [value.split() for key, value in fields if key == "reviewed"]
            yield dict(fields)["patch"].split(), reviews


def names_in(version):
    text = (PATCHES / f"series-{version}").read_text()
    return {"/".join(parts) for parts in re.findall(r"^([\w-]+)/(?:\S+/)?(\S+)\.patch", text, re.M)}


def test_our_list_names_real_patches_and_real_code_and_covers_each_version():
    versions = json.loads((PATCHES / "releases.json").read_text())
    assert versions
    for patches, reviews in entries():
        assert set(patches) <= set().union(*map(names_in, versions))
        assert any(review[0] != "absent" for review in reviews), patches
        reviewed = {release.rpartition(".")[0] for review in reviews for release in review[1:]}
        assert reviewed >= {each for each in versions if names_in(each) & set(patches)}, patches


def units(code):
    command = ["awk", "-f", SCRIPTS / "c-units.awk"]
    output = subprocess.run(command, input=code, capture_output=True, text=True, check=True).stdout
    return [tuple(line.split("\t")) for line in output.splitlines()]


LITERALS = ['"}"', '"/*"', '"//"', r'"\"{"', r'"\\"', "'{'", "'\"'", r"'\''", "';'"]
TOKENS = ["a", "b_1", "if", "0", "(", ")", ";", "=", "->", "*", ",", *LITERALS]
GAPS = [" ", "\t", "\n", "\r\n\n", "/**/", "/* } ' \" */", "/*\n#if {\n//*/", "// { /* '\n"]
bodies = st.recursive(
    st.lists(st.sampled_from(TOKENS), max_size=4),
    lambda inner: st.tuples(inner, inner).map(lambda pair: [*pair[0], "{", *pair[1], "}"]),
    max_leaves=4,
)


def tokens_of(functions):
    tokens = []
    for number, body in enumerate(functions):
        tokens += ["struct", "s", "v", "=", "{", "f", "(", ")", "}", ";"]
        tokens += ["static", "int", f"f{number}", "(", "void", ")", "{", *body, "}"]
    return tokens


@seeded
@given(st.lists(bodies, min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_comments_and_layout_change_no_unit(functions, random):
    tokens = tokens_of(functions)
    plain = units(" ".join(tokens))
    assert [name for name, _ in plain[1::2]] == [f"f{n}" for n in range(len(functions))]
    assert "".join(text for _, text in plain).replace(" ", "") == "".join(tokens)
    assert units("".join(token + random.choice(GAPS) for token in tokens)) == plain


@seeded
@given(st.lists(bodies, min_size=1, max_size=3), st.sampled_from(TOKENS), st.data())
def test_one_more_token_changes_its_own_function_and_no_other(functions, token, data):
    before = units("\n".join(tokens_of(functions)))
    number = data.draw(st.integers(0, len(functions) - 1))
    body = list(functions[number])
    body.insert(data.draw(st.integers(0, len(body))), token)
    after = units("\n".join(tokens_of([*functions[:number], body, *functions[number + 1 :]])))
    assert [new[0] for old, new in zip(before, after, strict=True) if old != new] == [f"f{number}"]


def test_directives_do_not_upset_the_count_of_braces():
    code = (
        "#define OPEN(x) \\\n\tdo { /* and\n */ x\n"
        "int f(void)\n{\n#if A\n\tif (a) {\n#else\n\tif (b) {\n#endif\n\t}\n}\n"
        "int g(void) __acquires(lock)\n{\n}\n"
    )
    assert units(code) == [
        ("-", "#define OPEN(x)do{x"),
        ("f", "int f(void){#if A@if(a){#else@if(b){#endif@}}"),
        ("g", "int g(void)__acquires(lock){}"),
    ]
