# The test kernels as data, for both platforms. Builtins only.
let
  series = import ../../patches "6.12";

  fragments = [
    ./config/base.config
    ./config/qemu.config
    ./config/nixos.config
    ./config/network.config
    ./config/netfilter.config
    ./config/tracing.config
    ./config/detectors.config
    ./config/selftests.config
  ];
in
{
  inherit series;

  variants = {
    stock = {
      inherit fragments;
      series = [ ];
    };
    patched = { inherit fragments series; };
    debug = {
      inherit series;
      fragments = fragments ++ [ ./config/debug.config ];
    };
  };
}
