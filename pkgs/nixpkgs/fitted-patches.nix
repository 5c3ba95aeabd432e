# A series as kernelPatches for the source of `kernel`. nixpkgs applies patches with
# fuzz, which could put a hunk in the wrong place. These fail to build if they need any.
{
  pkgs,
  kernel,
  series,
}:
(import ../../patches).toKernelPatches (
  import ../kernel/fit.nix {
    runScript = name: pkgs.buildPackages.runCommand name { };
    source = kernel.src;
    release = kernel.version;
    inherit series;
  }
)
