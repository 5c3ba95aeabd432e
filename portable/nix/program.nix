# Our Python code, and the programs that run it on the host.
{ debian }:
let
  build = debian.runIn debian.runtime;

  # Compiled ahead: an emulated guest would take seconds over it at every start.
  pythonPath = build "netproof-python" { } ''
    mkdir "$out"
    cp -r --no-preserve=mode ${../../pkgs/netproof/netproof} "$out/netproof"
    cp -r --no-preserve=mode ${../runner/netproof_runner} "$out/netproof_runner"
    python3 -m compileall -q -f --invalidation-mode unchecked-hash "$out"
  '';

  writeScript =
    name: path: text:
    build name { inherit text; } ''
      install -D /dev/null "$out/${path}"
      printf %s "$text" >"$out/${path}"
    '';

  writeText = name: text: "${writeScript name name text}/${name}";

  libraries = "${debian.runtime}/usr/lib/x86_64-linux-gnu";
  loader = "${libraries}/ld-linux-x86-64.so.2 --library-path ${libraries}:${libraries}/blas:${libraries}/lapack";

  # Started through the tree's loader and not inside the tree, since they work on the host.
  # Without -B, root would write bytecode into the store, and no builder would accept the path.
  command =
    name: module: prelude:
    writeScript name "bin/${name}" ''
      #!${debian.busybox} sh
      ${prelude}
      exec ${loader} ${debian.runtime}/usr/bin/python3 -B -I -S -X utf8 \
        -c 'import sys; sys.path += ["${pythonPath}", "${debian.runtime}/usr/lib/python3/dist-packages"]; import ${module}; ${module}.main()' "$@"
    '';
in
{
  inherit pythonPath writeScript writeText;

  withManifest =
    manifest: standInLock:
    command "netproof" "netproof.cli.main" ''
      . ${../bootstrap/nix-settings.sh}
      use_nix_settings
      export NETPROOF_MANIFEST=${writeText "manifest.json" manifest}
      export NETPROOF_STAND_IN_LOCK=${if standInLock == "" then "" else /. + standInLock}
    '';

  git = "${
    writeScript "git" "bin/git" ''
      #!${debian.busybox} sh
      GCONV_PATH=${libraries}/gconv exec ${loader} ${debian.runtime}/usr/bin/git "$@"
    ''
  }/bin/git";

  udpDrops = command "netproof-udp-drops" "netproof.udp_drops.cli" "";
}
