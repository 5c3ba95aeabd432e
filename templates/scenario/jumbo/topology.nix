#   left eth1 ---- segment 1 ---- eth1 right
let
  node = {
    cores = 1;
    memoryMiB = 384;
    nics.eth1 = 1;
  };
in
{
  left = node;
  right = node;
}
