# One node. Its workloads bring their own taps, veths and namespaces.
{
  dut = {
    cores = 2;
    memoryMiB = 1536;
    nics = { };
  };
}
