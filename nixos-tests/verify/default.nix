# The runs of `netproof verify`, by group, for both platforms. Builtins only.
version:
let
  inherit (builtins)
    elem
    filter
    head
    ;
  patches = import ../../patches;
  runOf = import ../lib/run.nix;
  inherit (import ../lib/runs.nix) byName onKernels;
  inherit (import ../../pkgs/kernel) derive variantsOf;
  variants = variantsOf version;
  ifDefault = groups: if version == patches.defaultVersion then groups else { };

  # Empty unless `verify --size` made the evaluation impure.
  sizes = builtins.getEnv "NETPROOF_STRESS";
  stress = runOf {
    name = "stress";
    scenario = "stress";
    folder = ./stress;
    kernel = variants.debug;
    request.sizes = builtins.fromJSON (if sizes == "" then "{}" else sizes);
  };

  longNoLoss =
    variant: sizes:
    runOf {
      name = "no-loss-long-${variant}";
      scenario = "no-loss";
      kernel = variants.${variant};
      request = { inherit sizes; };
    };
  large = {
    seeds = 4;
    scale = 3;
  };

  reversed =
    scenario:
    runOf {
      inherit scenario;
      name = "${scenario}-reversed";
      kernel = variants.patched;
      request.reverse = true;
    };

  planted =
    device: must_fail:
    runOf {
      name = "planted-${device}";
      scenario = "planted";
      folder = ./planted;
      kernel = derive variants.debug {
        variant = "planted";
        series = variants.debug.series ++ [
          {
            name = "controls/planted-bugs";
            patch = ../../patches/controls/planted-bugs.patch;
            proofs = [ ];
            breaks = [ ];
          }
        ];
      };
      request = {
        inherit must_fail;
        steps = [ "delete_a_${device}" ];
      };
    };

  without =
    entry:
    let
      name = "without-${baseNameOf entry.name}";
      proof = builtins.match "(.*):(.*)" (head entry.proofs);
      scenario = head proof;
      step = builtins.elemAt proof 1;
      gone = patches.withDependents entry.name;
    in
    runOf {
      inherit name scenario;
      kernel = derive variants.patched {
        variant = name;
        series = filter (each: !elem each.name gone) variants.patched.series;
        # Its proof is told to expect the cure all the same.
        upstream = variants.patched.upstream ++ [ entry ];
      };
      request = {
        steps = [ step ];
        other_half = true;
        must_fail = {
          inherit step;
          ending = "symptom";
        };
      };
    };

  distribution = derive variants.patched {
    variant = "distribution";
    amendments = [ ../../pkgs/kernel/config/distribution.config ];
    # Probes cannot attach to a module that is not loaded.
    modules = [
      "8021q"
      "br_netfilter"
      "ipv6"
      "nf_conntrack_netlink"
      "nft_masq"
      "tun"
      "veth"
    ];
  };
in
{
  debug =
    onKernels { inherit (variants) debug; }
    // byName [
      (planted "port" {
        ending = "kernel fault";
        report = "KASAN: slab-use-after-free in release_nbp";
      })
      (planted "bridge" {
        ending = "leak";
        report = "bucket_table_alloc";
      })
    ];
  order = byName (map reversed (builtins.attrNames (import ../.)));
  stress = byName [ stress ];
  no-loss = byName [
    (longNoLoss "stock" large)
    (longNoLoss "patched" large)
    (longNoLoss "debug" {
      seeds = 2;
      scale = 2;
    })
  ];
}
// ifDefault {
  ablation = byName (map without variants.patched.series);
  distribution = onKernels { inherit distribution; };
}
