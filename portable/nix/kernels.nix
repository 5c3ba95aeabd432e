# The test kernels of one version of Linux. A config is compiled once, unpatched;
# each kernel then applies its patches to those objects and rebuilds what they touch.
{ lock, debian }:
linux:
let
  definition = import ../../pkgs/kernel;
  build = debian.runIn debian.toolchain;

  given = import ../../pkgs/kernel/given-source.nix linux;
  package = lock.packageNamed "linux-source-${linux}";
  version = given.release or (builtins.head (builtins.split "-" package.version));
  source = given.tree or packaged;

  packaged = build "linux-${version}-source" { inherit (package) deb; } ''
    mkdir "$out"
    ${debian.busybox} dpkg-deb -x "$deb" package
    tar -x --strip-components=1 --no-same-owner -C "$out" -f package/usr/src/linux-source-*.tar.xz
  '';

  configOf =
    fragments:
    build "linux-${version}-config" { inherit fragments; } ''
      bash ${../../pkgs/kernel/configure.sh} ${source} objects $fragments
      cp objects/.config "$out"
    '';

  fit = import ../../patches/fit.nix {
    inherit source;
    release = version;
    runScript = name: build name { };
  };

  withSource =
    name: series: script:
    build name
      {
        inherit (debian) busybox;
        # The first form of each patch is the one for the locked source.
        patches = map (entry: entry.patch) (if given == null then series else fit series);
      }
      ''
        source ${./kernel-make.sh}
        open_source ${source} $patches
        bash ${../../pkgs/kernel/apply-series.sh} source $patches
        ${script}
      '';

  # Nix keeps nothing of an interrupted build, so the long one goes in stages.
  stages = [
    "arch/x86/ kernel/"
    "mm/ fs/ block/"
    "lib/ drivers/"
    "net/"
    "bzImage modules"
  ];

  # Each stage is a tar file, dated after the store's files so that make finds it up to date.
  objectsOf =
    fragments:
    let
      compile = previous: targets: rec {
        number = previous.number + 1;
        restore = "tar -x --zstd --no-same-owner -f ${objects}";
        objects = withSource "linux-${version}-stage-${toString number}" [ ] ''
          echo "stage ${toString number} of ${toString (builtins.length stages)}: ${targets}"
          ${previous.restore}
          kernel_make ${targets}
          tar -c --zstd --sort=name --mtime=@1000 -f "$out" objects
        '';
      };
    in
    builtins.foldl' compile {
      number = 0;
      restore = "install -Dm644 ${configOf fragments} objects/.config";
    } stages;

  kernelOf =
    name:
    { fragments, series, ... }:
    withSource "linux-${version}-${name}" series ''
      ${(objectsOf fragments).restore}
      kernel_make ${toString definition.makeFlags} bzImage modules
      kernel_make INSTALL_MOD_PATH="$out" modules_install
      rm "$out"/lib/modules/*/build
      cp objects/arch/x86/boot/bzImage objects/System.map objects/vmlinux "$out"
      cp objects/.config "$out/config"
    '';
in
{
  inherit source kernelOf;
  images = builtins.mapAttrs kernelOf (definition.variantsOf linux);
  seriesApplies = name: series: withSource "check-${name}" series ''touch "$out"'';
}
