# Replace this with your machine's configuration.
{
  nixpkgs.hostPlatform = "x86_64-linux";
  boot.loader.systemd-boot.enable = true;
  fileSystems."/" = {
    label = "nixos";
    fsType = "ext4";
  };
  system.stateVersion = "26.11";
}
