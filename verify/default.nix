# The runs of `netproof verify`, by group, for both platforms. Builtins only.
version:
let
  inherit (builtins)
    elem
    filter
    head
    ;
  patches = import ../patches;
  tests = import ../nixos-tests;
  inherit (tests) byName describeWith;
  variants = (import ../pkgs/kernel).variantsOf version;
  ifDefault = groups: if version == patches.defaultVersion then groups else { };

  # Empty unless `verify --size` made the evaluation impure.
  sizes = builtins.getEnv "NETPROOF_STRESS";
  stress = describeWith {
    name = "stress";
    request.sizes = builtins.fromJSON (if sizes == "" then "{}" else sizes);
  } "stress" ./stress "debug" variants.debug;

  longNoLoss =
    variant: sizes:
    describeWith {
      name = "no-loss-long-${variant}";
      request = { inherit sizes; };
    } "no-loss" (tests.folderOf "no-loss") variant variants.${variant};
  large = {
    seeds = 4;
    scale = 3;
  };

  planted =
    step: report:
    describeWith
      {
        name = "planted-${step}";
        request = {
          steps = [ "delete_a_${step}" ];
          must_fail = report;
        };
      }
      "planted"
      ./planted
      "planted"
      (
        variants.debug
        // {
          startsFrom = "debug";
          series = variants.debug.series ++ [
            {
              name = "controls/planted-bugs";
              patch = ../patches/controls/planted-bugs.patch;
              proofs = [ ];
              breaks = [ ];
            }
          ];
        }
      );

  without =
    entry:
    let
      name = "without-${baseNameOf entry.name}";
      proof = builtins.match "(.*):(.*)" (head entry.proofs);
      scenario = head proof;
      step = builtins.elemAt proof 1;
      gone = patches.withDependents entry.name;
    in
    describeWith
      {
        inherit name;
        request = {
          steps = [ step ];
          other_half = true;
          must_fail = "failed: ${step} \\(the symptom is back\\)";
        };
      }
      scenario
      (tests.folderOf scenario)
      name
      (
        variants.patched
        // {
          startsFrom = "patched";
          series = filter (each: !elem each.name gone) variants.patched.series;
          # Its proof is told to expect the cure all the same.
          upstream = variants.patched.upstream ++ [ entry ];
        }
      );

  distribution = variants.patched // {
    startsFrom = "patched";
    amendments = [ ../pkgs/kernel/config/distribution.config ];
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
    (tests.runsOn version).debugRuns
    // byName [
      (planted "port" "BUG on the console.*KASAN: slab-use-after-free in release_nbp")
      (planted "bridge" "kmemleak found a leak.*bucket_table_alloc")
    ];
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
  distribution = byName (tests.runsWith { inherit distribution; });
}
