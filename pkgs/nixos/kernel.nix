# The kernel to deploy: nixpkgs' source, config and patches, then our series.
pkgs:
pkgs.linux_6_12.override (previous: {
  kernelPatches =
    previous.kernelPatches ++ map (entry: { inherit (entry) name patch; }) (import ../kernel).series;
})
