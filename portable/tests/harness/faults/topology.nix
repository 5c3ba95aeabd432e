{
  victim = {
    cores = 2;
    memoryMiB = 512;
    nics.eth1 = 1;
  };
}
