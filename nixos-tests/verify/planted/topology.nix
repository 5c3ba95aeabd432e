{
  dut = {
    cores = 1;
    memoryMiB = 384;
    nics = { };
  };
}
