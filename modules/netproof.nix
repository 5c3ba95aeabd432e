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

    udpDrops = {
      enable = lib.mkEnableOption "`netproof-udp-drops`, which works on any kernel";

      package = lib.mkOption {
        type = lib.types.package;
        defaultText = lib.literalExpression "netproof.packages.x86_64-linux.netproof-udp-drops";
        example = lib.literalExpression "netproof-next.packages.x86_64-linux.netproof-udp-drops";
        description = "The package that provides `netproof-udp-drops`.";
      };
    };
  };

  config = {
    # At normal priority, so that a kernel chosen elsewhere is a conflict and is not overridden.
    boot.kernelPackages = lib.mkIf cfg.enable (pkgs.linuxPackagesFor cfg.package);
    environment.systemPackages = lib.mkIf cfg.udpDrops.enable [ cfg.udpDrops.package ];
  };
}
