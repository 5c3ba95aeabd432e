# The script has eth1. The other segment carries the commands of on-peer.
let
  node = (import ../one/topology.nix).dut // {
    nics.eth1 = 1;
    nics.control = 2;
  };
in
{
  dut = node;
  peer = node;
}
