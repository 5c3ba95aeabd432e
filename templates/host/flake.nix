{
  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";
    # Do not make its nixpkgs follow yours: the patches are pinned together with their kernel.
    netproof.url = "path:/path/to/netproof";
  };

  outputs =
    { nixpkgs, netproof, ... }:
    {
      nixosConfigurations.host = nixpkgs.lib.nixosSystem {
        modules = [
          ./configuration.nix
          netproof.nixosModules.default
          { netproof.enable = true; }
        ];
      };
    };
}
