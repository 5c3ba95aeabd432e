{
  dut = {
    cores = 1;
    memoryMiB = 384;
    nics.eth1 = 1;
  };
  peer = {
    cores = 1;
    memoryMiB = 384;
    nics.eth1 = 1;
  };
}
