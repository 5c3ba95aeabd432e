# Our Python code, and the programs that run it on the host.
{ debian }:
let
  build = debian.runIn debian.runtime;

  parts = import ../../pkgs/netproof/parts.nix;

  # Compiled ahead: an emulated guest would take seconds over it at every start.
  pythonPathOf =
    part: others:
    build "netproof-${part}" { } ''
      mkdir "$out"
      cp -r --no-preserve=mode ${parts.${part}}/netproof ${toString others} "$out"
      python3 -m compileall -q -f --invalidation-mode unchecked-hash "$out"
    '';
  programPath = pythonPathOf "program" [ ];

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
    {
      name,
      pythonPath,
      module,
      prelude ? "",
    }:
    writeScript name "bin/${name}" ''
      #!${debian.busybox} sh
      ${prelude}
      exec ${loader} ${debian.runtime}/usr/bin/python3 -B -I -S -X utf8 \
        -c 'import sys; sys.path += ["${pythonPath}", "${debian.runtime}/usr/lib/python3/dist-packages"]; import ${module}; ${module}.main()' "$@"
    '';
in
{
  inherit writeScript writeText;

  runPath = pythonPathOf "run" [ "${../runner}/netproof_runner" ];

  withManifest =
    { manifest, standInLock }:
    command {
      name = "netproof";
      pythonPath = programPath;
      module = "netproof.cli.main";
      prelude = ''
        . ${../bootstrap/nix-settings.sh}
        use_nix_settings
        export NETPROOF_MANIFEST=${writeText "manifest.json" manifest}
        export NETPROOF_STAND_IN_LOCK=${if standInLock == "" then "" else /. + standInLock}
      '';
    };

  catalogue = [
    "${
      command {
        name = "catalogue";
        pythonPath = programPath;
        module = "netproof.harness.catalogue";
      }
    }/bin/catalogue"
  ];

  git = "${
    writeScript "git" "bin/git" ''
      #!${debian.busybox} sh
      GCONV_PATH=${libraries}/gconv exec ${loader} ${debian.runtime}/usr/bin/git "$@"
    ''
  }/bin/git";

  udpDrops = command {
    name = "netproof-udp-drops";
    pythonPath = pythonPathOf "tool" [ ];
    module = "netproof.udp_drops.cli";
  };
}
