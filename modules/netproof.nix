{
  config,
  lib,
  pkgs,
  ...
}:
let
  cfg = config.netproof;
in
{
  options.netproof = {
    enable = lib.mkEnableOption "the netproof kernel: Linux with netproof's network patches";

    package = lib.mkOption {
      type = lib.types.package;
      defaultText = lib.literalExpression "netproof.packages.x86_64-linux.kernel";
      example = lib.literalExpression ''
        netproof.packages.x86_64-linux.kernel.override { structuredExtraConfig.LOCK_STAT = lib.kernel.yes; }
      '';
      description = "The kernel to boot. The default is the one that `nix build` gives.";
    };
  };

  # At normal priority, so that a kernel chosen elsewhere is a conflict and is not overridden.
  config = lib.mkIf cfg.enable { boot.kernelPackages = pkgs.linuxPackagesFor cfg.package; };
}
