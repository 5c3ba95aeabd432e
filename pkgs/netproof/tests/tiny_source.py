"""A tiny source tree, and patches for it."""

import base64
import json
import quopri
from pathlib import Path

from mock_platform import MAKEFILE

ORIGINAL = "".join(f"line = {number};\n" for number in range(1, 31))
DIFF = """\
--- a/net/dev.c
+++ b/net/dev.c
@@ -1,3 +1,3 @@
 line = 1;
-line = 2;
+line = two;
 line = 3;
@@ -19,3 +19,3 @@
 line = 19;
-line = 20;
+line = twenty;
 line = 21;
"""
SECOND = DIFF[: DIFF.index("@@ -19")].replace("two", "zwei").replace("= 2;", "= two;")
PATCHED = ORIGINAL.replace("= 2;", "= two;").replace("= 20;", "= twenty;")
KCONFIG = 'config A\n\tbool "a"\nmenuconfig B\n\tbool\n\tprompt "b"\nconfig GCC_VERSION\n\tint\n'
GIT_DIFF = f"diff --git a/net/dev.c b/net/dev.c\nindex 1111111..2222222 100644\n{DIFF}"


def mail(subject, body, encoding="8bit"):
    encode = {"base64": base64.encodebytes, "quoted-printable": quopri.encodestring}
    return (
        f"From {'0' * 40} Mon Sep 17 00:00:00 2001\nFrom: a <a@example.invalid>\n"
        f"Subject: {subject}\nContent-Type: text/plain; charset=UTF-8\n"
        f"Content-Transfer-Encoding: {encoding}\n\n"
        f"{encode.get(encoding, bytes)(body.encode()).decode()}\n"
    )


BODY = f"Why.\n---\n{GIT_DIFF}-- \n2.47.0\n"
COVER = mail("[PATCH 0/2] cover", "Words.\n\n net/dev.c | 4 ++--\n")
FIRST_MAIL, SECOND_MAIL = mail("[PATCH 1/2] one", BODY), mail("[PATCH 2/2] two", f"---\n{SECOND}")


def install():
    write({"source/net/dev.c": ORIGINAL, "source/Makefile": MAKEFILE.replace("18", "12")})
    write({"series": "", "source/Kconfig": KCONFIG})


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def given():
    return json.loads(Path("calls").read_text().splitlines()[-1].rpartition(" --impure ")[2])
