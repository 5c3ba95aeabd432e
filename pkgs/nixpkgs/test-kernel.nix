# A small test kernel: the pinned source, our config fragments and nothing else.
{ pkgs, kernel }:
let
  inherit (pkgs) lib;
  inherit (kernel) fragments series variant;
  amendments = kernel.amendments or [ ];
  given = import ../kernel/given-source.nix kernel.version;
  pinned = import ./pinned-source.nix {
    inherit pkgs;
    inherit (kernel) version;
  };
  src = given.tree or pinned.src;
  version = given.release or pinned.version;
  # A trial's patches can make it another release.
  release = kernel.release or version;

  kernelPatches = import ./fitted-patches.nix {
    inherit pkgs series;
    kernel = { inherit src version; };
  };
  words = lib.concatMapStringsSep " " (file: "${file}");

  configWith =
    patches: script:
    pkgs.stdenv.mkDerivation {
      pname = "linux-netproof-config";
      inherit src version patches;
      nativeBuildInputs = [
        pkgs.bison
        pkgs.flex
      ];
      postPatch = "patchShebangs scripts";
      buildPhase = script;
      installPhase = ''cp ../objects/.config "$out"'';
      dontFixup = true;
    };
  plainConfig = configWith [ ] "bash ${../kernel/configure.sh} . ../objects ${words fragments}";
  # On the patched source, since a patch can add the symbol.
  amendedConfig = configWith (map (entry: entry.patch) kernelPatches) ''
    install -D -m644 ${plainConfig} ../objects/.config
    bash ${../kernel/amend-config.sh} . ../objects ${words amendments}
  '';

  # NixOS asks about the config during evaluation, and reading `configfile`
  # then would be import-from-derivation. configure.sh makes sure that the two agree.
  lines = lib.concatMap (file: lib.splitString "\n" (builtins.readFile file)) (
    lib.reverseList amendments ++ fragments
  );
  settings = lib.remove null (map (builtins.match "(CONFIG_[A-Za-z0-9_]+)=([ym])[[:space:]]*") lines);

  built = pkgs.linuxManualConfig {
    pname = "linux-netproof-${variant}";
    inherit src version kernelPatches;
    configfile = if amendments == [ ] then plainConfig else amendedConfig;
    config = lib.listToAttrs (map (pair: lib.nameValuePair (lib.head pair) (lib.last pair)) settings);
    # nixpkgs must know the name in advance, to which a localversion file or the config would add.
    modDirVersion = release;
    extraMakeFlags = (import ../kernel).makeFlags ++ [ "KERNELRELEASE=${release}" ];
  };
in
# Where our code is in modules, the checks read struct layouts from those.
if kernel ? modules then
  built.overrideAttrs (before: {
    dontStrip = true;
    installFlags = before.installFlags ++ [ "INSTALL_MOD_STRIP=" ];
  })
else
  built
