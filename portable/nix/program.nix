# Our Python code, and the netproof program that runs it on the host.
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
in
{
  inherit pythonPath writeScript writeText;

  # Started through the tree's loader and not inside the tree, since it calls the host's Nix.
  withManifest =
    manifest:
    writeScript "netproof" "bin/netproof" ''
      #!${debian.busybox} sh
      export NETPROOF_MANIFEST=${writeText "manifest.json" manifest}
      exec ${libraries}/ld-linux-x86-64.so.2 --library-path ${libraries} \
        ${debian.runtime}/usr/bin/python3 -I -S -X utf8 \
        -c 'import sys; sys.path.append("${pythonPath}"); import netproof.cli; netproof.cli.main()' "$@"
    '';
}
