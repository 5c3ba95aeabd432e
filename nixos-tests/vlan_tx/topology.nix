#   dut                               peer
#   VLANs -- eth1 ---- segment 1 ---- eth1 -- VLANs
{
  dut = {
    cores = 2;
    memoryMiB = 768;
    multiqueue = true;
    nics.eth1 = 1;
  };
  peer = {
    cores = 1;
    memoryMiB = 512;
    nics.eth1 = 1;
  };
}
