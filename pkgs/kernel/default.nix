# The test kernels as data, for both platforms. Builtins only.
let
  series = (import ../../patches).select { };
  controls = import ../../patches/read.nix {
    list = "controls-6.12";
    role = "breaks";
  };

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
  inherit series controls;

  # Checks read struct layouts from vmlinux. These files see all the structs that
  # they ask for, at a fraction of the cost of debug info for the whole kernel.
  makeFlags = [
    "CFLAGS_br_fdb.o=-g"
    "CFLAGS_sch_generic.o=-g"
  ];

  variants = {
    stock = {
      inherit fragments;
      series = [ ];
    };
    patched = { inherit fragments series; };
    controls = {
      inherit fragments;
      series = controls;
    };
    debug = {
      inherit series;
      fragments = fragments ++ [ ./config/debug.config ];
    };
  };
}
