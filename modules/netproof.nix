{
  imports = [
    ./kernel.nix
    ./udp.nix
  ];
}
