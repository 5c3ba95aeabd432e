{
  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.11";
    netproof.url = "path:/path/to/netproof";
  };

  outputs =
    { nixpkgs, netproof, ... }:
    {
      nixosConfigurations.host = nixpkgs.lib.nixosSystem {
        modules = [
          ./configuration.nix
          netproof.nixosModules.default
          {
            netproof.enable = true;
            netproof.version = "6.12";
          }
        ];
      };
    };
}
