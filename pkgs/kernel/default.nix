# The test kernels as data, for both platforms. Builtins only.
let
  inherit (builtins) attrNames attrValues;
  patches = import ../../patches;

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

  # The symbols that a version no longer offers, and what distributions use instead.
  successors."7.3".CONFIG_PREEMPT_VOLUNTARY = "CONFIG_PREEMPT_LAZY";

  adapt =
    version: fragment:
    let
      symbols = successors.${version} or { };
      text = builtins.readFile fragment;
      adapted = builtins.replaceStrings (attrNames symbols) (attrValues symbols) text;
    in
    if adapted == text then fragment else builtins.toFile (baseNameOf fragment) adapted;

  variantsOf =
    version:
    let
      # `startsFrom` names the variant whose objects a build may continue from.
      kernel = startsFrom: series: more: {
        inherit version series startsFrom;
        upstream = patches.upstreamOf version;
        fragments = map (adapt version) (fragments ++ more);
      };
      series = patches.select { inherit version; };
      controls = patches.controlsOf version;
    in
    {
      stock = kernel null [ ] [ ];
      patched = kernel "stock" series [ ];
      debug = kernel null series [ ./config/debug.config ] // {
        isDebug = true;
      };
    }
    // (if controls == [ ] then { } else { controls = kernel "stock" controls [ ]; });
in
{
  inherit variantsOf;
  variants = variantsOf patches.defaultVersion;

  # Checks read struct layouts from vmlinux. These files see all the structs that
  # they ask for, at a fraction of the cost of debug info for the whole kernel.
  makeFlags = [
    "CFLAGS_br_fdb.o=-g"
    "CFLAGS_sch_generic.o=-g"
  ];
}
