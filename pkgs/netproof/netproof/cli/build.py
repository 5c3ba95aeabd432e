"""`netproof build`: a test kernel."""

from netproof.program.manifest import Manifest, require_known
from netproof.program.nix import Nix


def build(manifest: Manifest, variant: str) -> int:
    require_known("kernel", [variant], manifest["kernels"])
    print(Nix(manifest).kernel(variant))
    return 0
