{
  dut = {
    cores = 2;
    memoryMiB = 1024;
    nics = { };
  };
}
