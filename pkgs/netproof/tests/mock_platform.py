"""Mocks of Nix and of a test driver, and a manifest that leads to them."""

import json
import os
import shutil
import sys
from pathlib import Path

from images import bzimage

import netproof

MANIFEST = {
    "platform": "portable",
    "flake": "flake",
    "version": "6.12",
    "is_default": True,
    "has_source": True,
    "outputs": "old",
    "nix_options": [],
    "package_drift": [{"package": "gcc", "locked": "1", "used": "2"}],
    "git": shutil.which("git"),
    "catalogue": [sys.executable, "-m", "netproof.harness.catalogue"],
    "scenarios": ["demo"],
    "folders": {"demo": "demo"},
    "nodes": {"demo": ["dut"]},
    "kernels": ["debug", "patched", "stock"],
    "series": [
        {"name": "one", "proofs": ["other:it"]},
        {"name": "two", "proofs": ["demo:it"]},
        {"name": "three", "proofs": ["demo:it"]},
    ],
    "checks": ["demo-patched", "demo-stock", "unit"],
    "quick_checks": ["unit"],
    "slow_checks": ["demo-debug"],
    "proofs": {"debug": ["demo-debug", "planted"], "stress": ["stress"]},
}
NEWER = MANIFEST | {"version": "7.3", "is_default": False, "outputs": "new"}
UNPACKAGED = NEWER | {
    "version": "6.18",
    "has_source": False,
    "outputs": "given",
    "checks": ["series", "demo-patched", "demo-stock"],
}
MAKEFILE = "# SPDX\nVERSION = 6\nPATCHLEVEL = 18\nSUBLEVEL = 7\nEXTRAVERSION =\n"

NIX = """
with open(root / "calls", "a") as calls:
    given = (os.environ.get(f"NETPROOF_{name}", "") for name in ("SOURCE", "STRESS", "TRIAL"))
    print(*sys.argv[1:], "".join(given), file=calls)
targets = [word for word in sys.argv if "#" in word]
if "--expr" in sys.argv:
    print("/store" + os.environ["NETPROOF_TREE"], end="")
elif sys.argv[1] == "store":
    import base64, hashlib, urllib.parse
    file = Path(urllib.parse.unquote(sys.argv[6]).removeprefix("file://"))
    digest = base64.b64encode(hashlib.sha256(file.read_bytes()).digest()).decode()
    print(json.dumps({"storePath": str(file), "hash": f"sha256-{digest}"}))
elif sys.argv[1] == "eval":
    print(targets[0], end="")
elif sys.argv[1] == "log":
    print("<b> & \\x1b[2J went wrong")
elif broken and (not targets or any(broken in target for target in targets)):
    sys.exit(1)
elif "--json" in sys.argv:
    name = targets[0].split(".")[-1]
    out = root / name if name in ("source", "series", "lines", "lint", "selftests") else root
    print(json.dumps([{"outputs": {"out": str(out)}}]))
"""
NIX_STORE = """
if sys.argv[1] == "--add":
    added = root / "store" / f"{time.monotonic_ns()}-{Path(sys.argv[2]).name}"
    print((shutil.copytree if Path(sys.argv[2]).is_dir() else shutil.copy)(sys.argv[2], added))
else:
    sys.exit(broken in sys.argv[-1])
"""
DRIVER = """
out = Path(sys.argv[2])
request = json.loads(os.environ["NETPROOF_REQUEST"])
scenario = request.get("script", {}).get("name", "demo")
side = re.search("-(with|without|stock.*|patched|controls|after-.*)$", out.parent.name)
side = side[1] if side else "shell"
with open(root / "boots", "a") as boots:
    print(side, out.name, json.dumps(request), file=boots)
def fail(ending, message):
    outcome = dict(ending=ending, step="it_works", message=message)
    (out / "outcome.json").write_text(json.dumps(outcome))
    # The program must go by the outcome, whatever the log says.
    sys.exit("error: failed: misleading, and a WARN on the console of dut")
if os.environ.get("HANGS") == side:
    fail("no boot", "timeout: booting dut")
if os.environ.get("HAS_NO_STEP") == side:
    sys.exit()
if os.environ.get("KILLS_US") == side:
    os.kill(os.getppid(), 9)
if os.environ.get("KILLED") == side:
    sys.exit("error: failed: misleading")
if os.environ.get("ENDLESS") and request.get("clock") == "instructions":
    (root / "counting").touch()
    while True:
        print("netproof: still counting", flush=True)
        time.sleep(0.05)
deadline = time.monotonic() + 30
while os.environ.get("ENDLESS") and not (root / "counting").exists():
    assert time.monotonic() < deadline
    time.sleep(0.01)
if os.environ.get("WARNS") == side:
    fail("kernel fault", "a warning\\n dev_open+0x11/0x40")
release = "7.3.8" if "7.3" in side else "6.12.1"
kernel = dict(variant=side, release=release, build_id="ab", image_sha256="cd", patches=[])
factor = {"patched": 1, "controls": 1, "stock-7.3": 50, os.environ.get("SLOW"): 900}.get(side, 100)
run = dict(
    scenario=scenario, kernel=kernel, accelerator="tcg", clocksource="tsc", checks={},
    boots=[dict(node="dut", seconds=3, stalls=["a stall"])], topology={"dut": {"eth1": 1}},
    measurements=[], curves=[],
)
if out.name.startswith("round-1-") and side == os.environ.get("NOISY"):
    factor *= 2
fails = bool({side, out.name} & set(os.environ.get("FAILS", "").split()))
samples = [9.9 * factor, 10 * factor, 10.1 * factor]
figures = [dict(name="delay", unit="ms", clock="wall", samples=samples, step="delay")]
if request.get("profile"):
    run["profiles"] = {"delay": {"busy": 5000, "planted": factor, "steady": 7}}
if "script" in request:
    (out / "script.log").write_text("its output\\n")
    missing = os.environ.get("MISSING", "").split()
    status = 3 if fails else 0
    run["script"] = dict(status=status, ending=f"exit status {status}", missing_modules=missing)
if os.environ["NETPROOF_MODE"] == "bench":
    run["measurements"] = figures
elif "script" in request:
    run["checks"] = {"the exit status": "failed" if fails else "passed"}
    run["measurements"] = figures if os.environ.get("FIGURES") else []
else:
    run["checks"] = {"it_works": "failed" if fails else "passed"}
(out / "run.json").write_text(json.dumps(run))
if side in os.environ.get("CRASHES", "").split():
    fail("kernel fault", "the guest panicked")
if fails:
    fail("assertion", "it does not work")
"""
SCENARIO = {
    "__init__.py": "",
    "checks.py": """
from netproof.harness.scenario import Checks
checks = Checks()
@checks.guard
def it_works(nodes): ...
""",
    "benchmarks.py": """
from netproof.harness.scenario import Benchmarks
benchmarks = Benchmarks()
benchmarks.size("things", 10)
@benchmarks.add
def delay(nodes): ...
""",
}


def install(root, monkeypatch):
    for folder in ("bin", "demo", "store"):
        (root / folder).mkdir()
    prelude = (
        f"#!{sys.executable} -IS\nimport json, os, re, shutil, sys, time\n"
        "from pathlib import Path\n"
        f"root = Path({str(root)!r})\nbroken = os.environ.get('BROKEN')\n"
    )
    for name, code in (("nix", NIX), ("nix-store", NIX_STORE), ("nixos-test-driver", DRIVER)):
        (root / "bin" / name).write_text(prelude + code)
        (root / "bin" / name).chmod(0o755)
    for name, code in SCENARIO.items():
        (root / "demo" / name).write_text(code)
    (root / "bzImage").write_bytes(bzimage(b"", config="CONFIG_NET=y\n"))
    (root / "lines").write_text("dev_open 16 64\tdev_open\tnet/core/dev.c:7\n")
    (root / "manifest").write_text(json.dumps([NEWER, MANIFEST, UNPACKAGED]))
    monkeypatch.setenv("NETPROOF_MANIFEST", str(root / "manifest"))
    monkeypatch.setenv("PATH", f"{root}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(Path(netproof.__file__).parents[1]))
    monkeypatch.chdir(root)
