# The groups of `netproof verify` that only this platform has.
{
  lock,
  debian,
  kernels,
  version,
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
  variants = (import ../../pkgs/kernel).variantsOf version;
  inherit (variants) patched;
  inherit (kernels) images source;

  selftestTree = debian.runIn debian.toolchain "selftests-${version}" { } ''
    cp -r ${source}/tools/testing/selftests/net "$out"
    chmod -R u+w "$out"
    for tool in udpgso udpgso_bench_rx udpgso_bench_tx sk_so_peek_off; do
      gcc -O2 -D_GNU_SOURCE= -I${source}/tools/testing/selftests -o "$out/$tool" ${source}/tools/testing/selftests/net/$tool.c
    done
    ${debian.checks}/usr/bin/bpf-as -o "$out/xdp_dummy.bpf.o" ${../../nixos-tests/verify/selftests/pass-all.s}
    install -D ${debian.runtime}/usr/bin/which.debianutils "$out/bin/which"
    [[ ! -d $out/lib ]] || cp "$out/xdp_dummy.bpf.o" "$out/lib"
  '';

  selftestsOn =
    variant: links:
    checksOf [
      (import ../../nixos-tests/lib/run.nix {
        inherit variant;
        scenario = "selftests";
        folder = ../../nixos-tests/verify/selftests;
        kernel = variants.${variant};
        links = links // {
          "/run/selftests" = "${selftestTree}";
        };
      })
    ];
  stockSelftests = selftestsOn "stock" { };

  rebuilt = kernels.kernelOf "rebuilt" (
    patched
    // {
      startsFrom = null;
      isPatchedThroughout = true;
      makeFlags = [ "-j$((NIX_BUILD_CORES > 0 ? NIX_BUILD_CORES + 1 : $(nproc) + 1))" ];
    }
  );

  withSeries =
    name: objects: script:
    kernels.withSource "check-${name}"
      {
        inherit (patched) series;
        inherit objects;
        attributes.sparse = "${debian.checks}/usr/bin/sparse";
      }
      ''
        source ${../proofs/each-patch.sh}
        ${script}
        touch "$out"
      '';

  # For each symbol, a pattern for the touched files that go with it.
  switchedOff = {
    IPV6 = "^net/ipv6/";
    BRIDGE_VLAN_FILTERING = "br_vlan";
    SMP = "^$";
  };
  compileWithout = symbol: rec {
    name = "compiles-without-${symbol}";
    value = withSeries name null (
      kernels.make (
        patched // { amendments = [ (builtins.toFile "off.config" "CONFIG_${symbol}=n\n") ]; }
      ) "KCFLAGS=-Werror $(objects_of $patches | grep -v '${switchedOff.${symbol}}')"
    );
  };

  withDebiansConfig = withSeries "compiles-with-debians-config" null ''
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

  rebuild.rebuild = debian.runIn debian.toolchain "check-rebuild" { } ''
    cmp ${images.patched}/bzImage ${rebuilt}/bzImage
    diff -r ${images.patched}/lib ${rebuilt}/lib
    touch "$out"
  '';

  netdev = {
    each-patch-links = withSeries "each-patch-links" images.patched.objects "link_each_prefix $patches";
    no-new-warnings = withSeries "no-new-warnings" images.patched.objects ''
      refuse_new_warnings $patches
      require_warnings_to_show net/core/link_watch.o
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
