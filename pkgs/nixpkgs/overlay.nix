final: _:
let
  inherit (import ../../patches) suffixOf versions;
  # The overlay's own names cannot depend on `final`, so neither can they use its lib.
  named =
    prefix: make:
    builtins.listToAttrs (
      map (version: {
        name = "${prefix}_${suffixOf version}";
        value = make (
          import ./kernel.nix {
            inherit version;
            pkgs = final;
          }
        );
      }) versions
    );
in
named "linux_netproof" (kernel: kernel)
// named "linuxPackages_netproof" (kernel: final.linuxPackagesFor kernel)
// {
  netproof-udp-drops = import ./udp-drops.nix { pkgs = final; };
}
