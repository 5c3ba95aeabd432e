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

  # A kernel whose build may continue from the objects of `base`.
  derive =
    base: changes:
    base
    // {
      startsFrom = base;
      keepsObjects = false;
    }
    // changes;

  # The stock and the patched kernel of one config.
  pairOf =
    version:
    {
      wide ? false,
      debug ? false,
    }:
    let
      suffix = (if wide then "-wide" else "") + (if debug then "-debug" else "");
      stock = {
        inherit version;
        variant = "stock${suffix}";
        # Kernels of one family share the first stages of a build from nothing.
        family = if suffix == "" then "stock" else builtins.substring 1 (-1) suffix;
        series = [ ];
        upstream = patches.upstreamOf version;
        fragments = map (adapt version) (
          fragments
          ++ (if wide then [ ./config/wide.config ] else [ ])
          ++ (if debug then [ ./config/debug.config ] else [ ])
        );
        isDebug = debug;
        startsFrom = null;
        keepsObjects = true;
      };
    in
    {
      inherit stock;
      patched = stock // {
        variant = if suffix == "-debug" then "debug" else "patched${suffix}";
        series = patches.select { inherit version; };
        # Of the other configs, most users never need the stock kernel.
        startsFrom = if suffix == "" then stock else null;
      };
    };

  variantsOf =
    version:
    let
      plain = pairOf version { };
      series = patches.controlsOf version;
      controls = derive plain.stock {
        inherit series;
        variant = "controls";
        keepsObjects = true;
      };
    in
    plain
    // {
      debug = (pairOf version { debug = true; }).patched;
    }
    // (if series == [ ] then { } else { inherit controls; });

  # By name: `base` with the first of the `added` patches, with the first two, and so on.
  prefixesOf =
    base: prefix: added: amendmentsAfter:
    let
      step = built: entry: rec {
        count = built.count + 1;
        last = derive built.last {
          variant = "${prefix}-${toString count}";
          series = built.last.series ++ [ entry ];
          amendments = amendmentsAfter count;
          keepsObjects = true;
        };
        kernels = built.kernels // {
          ${last.variant} = last;
        };
      };
      start = {
        count = 0;
        last = base;
        kernels = { };
      };
    in
    (builtins.foldl' step start added).kernels;
in
{
  inherit
    derive
    pairOf
    prefixesOf
    variantsOf
    ;
  variants = variantsOf patches.defaultVersion;

  # As "up-to-N", the kernels with the first N patches of our series.
  upToEachPatchOf =
    version:
    let
      inherit (variantsOf version) stock patched;
    in
    prefixesOf stock "up-to" patched.series (_: [ ]);

  # Checks read struct layouts from vmlinux. These files see all the structs that
  # they ask for, at a fraction of the cost of debug info for the whole kernel.
  makeFlags = [
    "CFLAGS_br_fdb.o=-g"
    "CFLAGS_sch_generic.o=-g"
  ];
}
