# Every pinned kernel on every system, and every check.
{
  self,
  lib,
  system,
  checks,
}:
let
  patches = import ../patches;
in
{
  kernel = lib.mapAttrs (_: packages: packages.kernel) self.packages;
  checks = lib.mapAttrs (_: check: { ${system} = check; }) checks;
}
// lib.genAttrs' (map patches.suffixOf patches.pinnedVersions) (suffix: {
  name = "kernel_${suffix}";
  value = lib.mapAttrs (_: packages: packages."linuxPackages_${suffix}".kernel) self.legacyPackages;
})
