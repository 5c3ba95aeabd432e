#   dut (consumer)           peer (producer)
#   eth1 ---- segment 1 ---- eth1
{
  dut = {
    cores = 2;
    memoryMiB = 768;
    nics.eth1 = 1;
  };
  peer = {
    cores = 1;
    memoryMiB = 512;
    nics.eth1 = 1;
  };
}
