# The groups of `netproof verify` that only this platform has.
{
  lock,
  debian,
  kernels,
  version,
  workshopOf,
  checkOf,
}:
let
  inherit (builtins)
    attrValues
    concatMap
    genList
    ;
  inherit (import ../../nixos-tests/lib/runs.nix) byName onKernels;
  checksOf = runs: builtins.mapAttrs (_: checkOf) (byName runs);
  inherit (import ../../pkgs/kernel) derive upToEachPatchOf variantsOf;
  variants = variantsOf version;
  inherit (variants) patched;
  inherit (kernels) images;

  selftestTree = (workshopOf variants.stock).selftestsOf (
    builtins.toFile "selftests" (
      builtins.concatStringsSep "" (
        map (line: "net/${builtins.elemAt line 0}\n") (
          builtins.filter builtins.isList (
            builtins.split "\n[a-z]+ +([^ \n]+)" (
              builtins.readFile ../../nixos-tests/verify/selftests/programs.txt
            )
          )
        )
      )
    )
  );

  selftestsOn =
    variant: links:
    checksOf [
      (import ../../nixos-tests/lib/run.nix {
        scenario = "selftests";
        folder = ../../nixos-tests/verify/selftests;
        kernel = variants.${variant};
        links = links // {
          "/run/selftests" = "${selftestTree}";
        };
      })
    ];
  stockSelftests = selftestsOn "stock" { };

  rebuilt = kernels.kernelOf (
    patched
    // {
      variant = "rebuilt";
      family = "rebuilt";
      keepsObjects = false;
      startsFrom = null;
      isPatchedThroughout = true;
      makeFlags = [ "-j$((NIX_BUILD_CORES > 0 ? NIX_BUILD_CORES + 1 : $(nproc) + 1))" ];
    }
  );

  isThePatchedKernel =
    name: kernel:
    debian.runIn debian.toolchain "check-${name}" { } ''
      cmp ${images.patched}/bzImage ${kernel}/bzImage
      diff -r ${images.patched}/lib ${kernel}/lib
      touch "$out"
    '';

  withSeries =
    name: script:
    kernels.withSource "check-${name}" { inherit (patched) series; } ''
      source ${../../pkgs/kernel/workshop/lint.sh}
      ${script}
      touch "$out"
    '';

  # It continues from the kernel before it, and so needs all of them to link.
  lastPrefix =
    kernels.kernelOf
      (upToEachPatchOf version)."up-to-${toString (builtins.length patched.series)}";

  lintOf = kernel: (workshopOf kernel).lintOf (map (entry: "${entry.patch}") kernel.series);
  # One warning for the compiler, and one for sparse.
  planted = derive variants.stock {
    series = [
      {
        name = "controls/planted-warnings";
        patch = ../../patches/controls/planted-warnings.patch;
      }
    ];
  };

  # For each symbol, a pattern for the touched files that go with it.
  switchedOff = {
    IPV6 = "^net/ipv6/";
    BRIDGE_VLAN_FILTERING = "br_vlan";
    SMP = "^$";
  };
  compileWithout = symbol: rec {
    name = "compiles-without-${symbol}";
    value = withSeries name (
      kernels.make (
        patched // { amendments = [ (builtins.toFile "off.config" "CONFIG_${symbol}=n\n") ]; }
      ) "KCFLAGS=-Werror $(objects_of $patches | grep -v '${switchedOff.${symbol}}')"
    );
  };

  withDebiansConfig = withSeries "compiles-with-debians-config" ''
    source ${../proofs/full-config.sh}
    $busybox dpkg-deb -x ${(lock.packageNamed "linux-config-${version}").deb} package
    xz -dc package/usr/src/linux-config-*/config.amd64_none_amd64.xz >objects/.config
    kernel_make olddefconfig prepare
    compile_touched_and_users $patches
  '';

  repeatsOf =
    run:
    genList (
      index:
      run
      // {
        name = "${run.name}-repeat-${toString (index + 1)}";
        prelude = if index < 5 then "" else "source ${../proofs/keep-busy.sh}";
      }
    ) 10;
in
{
  selftests =
    stockSelftests // selftestsOn "patched" { "/run/stock" = "${stockSelftests.selftests-stock}"; };

  rebuild.rebuild = isThePatchedKernel "rebuild" rebuilt;

  netdev = {
    each-patch-links = isThePatchedKernel "each-patch-links" lastPrefix;
    no-new-warnings = debian.runIn debian.toolchain "check-no-new-warnings" { } ''
      if grep . ${lintOf patched}/*; then exit 1; fi
      grep 'set but not used' ${lintOf planted}/*.warnings
      grep 'restricted __be16\|different base types' ${lintOf planted}/*.warnings
      touch "$out"
    '';
  }
  // builtins.listToAttrs (map compileWithout (builtins.attrNames switchedOff))
  // (
    if lock.hasPackage "linux-config-${version}" then
      { compiles-with-debians-config = withDebiansConfig; }
    else
      { }
  );

  repeats = checksOf (
    concatMap repeatsOf (attrValues (onKernels (removeAttrs variants [ "debug" ])))
  );
}
