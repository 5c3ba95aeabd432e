# UDP receive buffers, and the tool that says how large they should be. Both work on any kernel.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  cfg = config.netproof;

  bufferOption =
    description:
    lib.mkOption {
      # The kernel's own limits: its smallest buffer, and an int.
      type = lib.types.nullOr (lib.types.ints.between 2304 2147483647);
      default = null;
      example = 4194304;
      inherit description;
    };
in
{
  options.netproof = {
    udpBuffers = {
      default = bufferOption ''
        `net.core.rmem_default`: the receive buffer, in bytes, of a new socket that does not set
        `SO_RCVBUF`. It applies to all sockets but TCP's. `null` leaves it alone.
      '';
      max = bufferOption ''
        `net.core.rmem_max`: the most that a socket may ask for with `SO_RCVBUF`. The kernel gives
        twice what is asked. `null` leaves it alone.
      '';
    };

    udpDrops = {
      enable = lib.mkEnableOption "`netproof-udp-drops`, which works on any kernel";

      package = lib.mkOption {
        type = lib.types.package;
        default = import ../pkgs/nixpkgs/udp-drops.nix { inherit pkgs; };
        defaultText = lib.literalMD "built with your nixpkgs";
        example = lib.literalExpression "netproof.packages.x86_64-linux.netproof-udp-drops";
        description = "The package that provides `netproof-udp-drops`.";
      };
    };
  };

  config = {
    boot.kernel.sysctl = {
      "net.core.rmem_default" = lib.mkIf (cfg.udpBuffers.default != null) cfg.udpBuffers.default;
      "net.core.rmem_max" = lib.mkIf (cfg.udpBuffers.max != null) cfg.udpBuffers.max;
    };
    environment.systemPackages = lib.mkIf cfg.udpDrops.enable [ cfg.udpDrops.package ];
  };
}
