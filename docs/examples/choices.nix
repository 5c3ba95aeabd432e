{
  netproof = {
    enable = true;
    version = "6.12";
    areas = [
      "link-up"
      "udp-rcvbuf"
    ];
    excludePatches = [ "link-up/cross-namespace-link" ];
    udpBuffers.max = 4194304;
    udpDrops.enable = true;
  };
}
