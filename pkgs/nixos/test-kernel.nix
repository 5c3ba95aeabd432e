# A small test kernel: nixpkgs' source, our config fragments and nothing else.
pkgs: variant: kernel:
let
  inherit (pkgs) lib;
  inherit (kernel) fragments series;
  amendments = kernel.amendments or [ ];
  given = import ../kernel/given-source.nix kernel.version;
  stock = import ./stock-kernel.nix pkgs kernel.version;
  src = given.tree or stock.src;
  version = given.release or stock.version;

  configfile = pkgs.stdenv.mkDerivation {
    pname = "linux-netproof-config";
    inherit src version;
    nativeBuildInputs = [
      pkgs.bison
      pkgs.flex
    ];
    postPatch = "patchShebangs scripts";
    buildPhase = ''
      bash ${../kernel/configure.sh} . ../objects ${
        lib.concatMapStringsSep " " (file: "${file}") fragments
      }
      ${lib.optionalString (amendments != [ ])
        "bash ${../kernel/amend-config.sh} . ../objects ${
          lib.concatMapStringsSep " " (file: "${file}") amendments
        }"
      }
    '';
    installPhase = ''cp ../objects/.config "$out"'';
    dontFixup = true;
  };

  # NixOS asks about the config during evaluation, and reading `configfile`
  # then would be import-from-derivation. configure.sh makes sure that the two agree.
  lines = lib.concatMap (file: lib.splitString "\n" (builtins.readFile file)) (
    lib.reverseList amendments ++ fragments
  );
  settings = lib.remove null (map (builtins.match "(CONFIG_[A-Za-z0-9_]+)=([ym])[[:space:]]*") lines);

  built = pkgs.linuxManualConfig {
    pname = "linux-netproof-${variant}";
    inherit src version configfile;
    extraMakeFlags = (import ../kernel).makeFlags;
    config = lib.listToAttrs (map (pair: lib.nameValuePair (lib.head pair) (lib.last pair)) settings);
    kernelPatches = import ./fitted-patches.nix pkgs { inherit src version; } series;
  };
in
# Where our code is in modules, the checks read struct layouts from those.
if kernel ? modules then built.overrideAttrs { dontStrip = true; } else built
