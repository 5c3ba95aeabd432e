{ pkgs, ... }:
{
  boot.kernelPackages = pkgs.linuxPackages_6_12;
  netproof = {
    enable = true;
    patchSelectedKernel = true;
  };
}
