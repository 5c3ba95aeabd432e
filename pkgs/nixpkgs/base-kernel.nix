# The kernels of a version that our series can go on, with the builder and the config of `pkgs`.
{ pkgs, version }:
let
  inherit (pkgs) lib;
  patches = import ../../patches;
  releases = patches.releases.${version};

  own = pkgs.linuxKernel.kernels."linux_${patches.suffixOf version}" or null;
  # nixpkgs replaces a version that it has removed with an alias that throws.
  isPresent = (builtins.tryEval (own != null)).value;
  isTooOld = lib.versionOlder own.version releases.oldest;

  source = import ./pinned-source.nix { inherit pkgs version; };
  # Linux 6.12.110 renamed a symbol, and an older nixpkgs would stop at the old name. This is not
  # given as structuredExtraConfig, which a user's own override would replace.
  renames = lib.optional (version == "6.12" && lib.versionOlder own.version "6.12.110") {
    name = "renamed-config-symbols";
    patch = null;
    structuredExtraConfig = {
      MEMORY_HOTPLUG_DEFAULT_ONLINE = lib.mkForce lib.kernel.unset;
      MHP_DEFAULT_ONLINE_TYPE_ONLINE_AUTO = lib.kernel.yes;
    };
  };
  unlessRefused = kernel: if refusal == null then kernel else throw refusal;

  refusal =
    if !isPresent then
      "netproof: this nixpkgs has no Linux ${version}. It keeps a version that is not long-term for a few months only. Use version ${patches.defaultVersion}, or a nixpkgs that has ${version}."
    else if isTooOld && !releases ? pinned then
      "netproof's patches need Linux ${releases.oldest} or later, and this nixpkgs has ${own.version}. Update it, or use version ${patches.defaultVersion}."
    else
      null;
in
rec {
  # Why there is no such kernel, or null.
  inherit refusal;

  pinned = unlessRefused (
    own.override (previous: {
      argsOverride = previous.argsOverride or { } // source // { modDirVersion = source.version; };
      kernelPatches = previous.kernelPatches ++ renames;
    })
  );
  # Never older than what `pkgs` has, so that its security updates arrive.
  current = unlessRefused (if isTooOld then pinned else own);
}
