#   dut                      peer
#   eth1 ---- segment 1 ---- eth1
{
  dut = {
    cores = 2;
    memoryMiB = 1536;
    nics.eth1 = 1;
  };
  peer = {
    cores = 1;
    memoryMiB = 512;
    nics.eth1 = 1;
  };
}
