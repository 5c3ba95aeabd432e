#   flooder eth1 ---- segment 1 ---- eth1
#   client  eth1 ---- segment 2 ---- eth2  dut, with br0
#   server  eth1 ---- segment 3 ---- eth3
let
  hostOn = segment: {
    cores = 1;
    memoryMiB = 384;
    nics.eth1 = segment;
  };
in
{
  dut = {
    cores = 2;
    memoryMiB = 1024;
    nics = {
      eth1 = 1;
      eth2 = 2;
      eth3 = 3;
    };
  };
  flooder = hostOn 1;
  client = hostOn 2;
  server = hostOn 3;
}
