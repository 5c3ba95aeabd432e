#   containers -- br0, br1 -- NAT -- eth1 ---- segment 1 ---- eth1
#   dut                                                       peer
{
  dut = {
    cores = 2;
    memoryMiB = 2048;
    nics.eth1 = 1;
  };
  peer = {
    cores = 1;
    memoryMiB = 512;
    nics.eth1 = 1;
  };
}
