# The test kernels of one version of Linux. Most continue from the objects of
# another, and compile only what their patches or their config change.
{
  lock,
  debian,
  linux,
}:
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

  fit =
    series:
    import ../../pkgs/kernel/fit.nix {
      inherit source series;
      release = version;
      runScript = name: build name { };
    };

  # The first form of each patch is the one for the locked source.
  filesOf = series: map (entry: entry.patch) (if given == null then series else fit series);

  # So that a reworded message compiles nothing. A user's patch may have no message to cut.
  withoutMessage =
    entry:
    let
      parts = builtins.split "\n---\n" (builtins.readFile entry.patch);
    in
    if entry ? forms && given == null && builtins.length parts == 3 then
      entry // { patch = builtins.toFile (baseNameOf entry.patch) (builtins.elemAt parts 2); }
    else
      entry;

  withSource =
    name:
    {
      series,
      objects ? null,
      tree ? debian.toolchain,
      attributes ? { },
    }:
    script:
    debian.runIn tree name
      (
        attributes
        // {
          inherit (debian) busybox;
          patches = filesOf (map withoutMessage series);
        }
      )
      ''
        source ${./kernel-make.sh}
        ${if objects == null then "" else "restore_objects ${objects}"}
        open_source ${source} $patches
        bash ${../../pkgs/kernel/apply-series.sh} source $patches
        date_source $patches
        ${script}
      '';

  amend =
    fragments:
    if fragments == [ ] then
      ""
    else
      "bash ${../../pkgs/kernel/amend-config.sh} source objects ${
        toString (map (file: "${file}") fragments)
      }\n";

  make = kernel: targets: ''
    use_config ${configOf kernel.fragments}
    ${amend (kernel.amendments or [ ])}kernel_make ${
      toString (definition.makeFlags ++ kernel.makeFlags or [ ])
    } ${targets}
  '';

  # Nix keeps nothing of an interrupted build, so a long one goes in stages.
  stages = [
    "arch/x86/ kernel/"
    "mm/ fs/ block/"
    "lib/ drivers/"
    "net/"
  ];

  fromScratch =
    kernel:
    let
      compile = previous: own: rec {
        number = previous.number + 1;
        # Few objects of the first two depend on the series, so they outlast a change to it.
        series = if number > 2 || kernel.isPatchedThroughout or false then kernel.series else [ ];
        # Saved objects count as up to date, so the stage that brings the patches redoes earlier ones.
        targets =
          if previous.series == [ ] && series != [ ] then
            toString (builtins.genList (builtins.elemAt stages) number)
          else
            own;
        objects =
          withSource "linux-${version}-${kernel.family}-stage-${toString number}"
            {
              inherit series;
              inherit (previous) objects;
            }
            ''
              echo "stage ${toString number} of ${toString (builtins.length stages)}: ${targets}"
              ${make kernel targets}
              save_objects "$out"
            '';
      };
      nothing = {
        number = 0;
        series = [ ];
        objects = null;
      };
    in
    (builtins.foldl' compile nothing stages).objects;

  variants = definition.variantsOf linux;
  images = builtins.mapAttrs (_: kernelOf) variants;

  startOf =
    kernel:
    if kernel.startsFrom == null then fromScratch kernel else (kernelOf kernel.startsFrom).objects;

  kernelOf =
    kernel:
    withSource "linux-${version}-${kernel.variant}"
      {
        inherit (kernel) series;
        objects = startOf kernel;
        attributes.outputs = [ "out" ] ++ (if kernel.keepsObjects then [ "objects" ] else [ ]);
      }
      ''
        ${make kernel "bzImage modules"}
        ${if kernel.keepsObjects then "save_objects \"$objects\"" else ""}
        kernel_make INSTALL_MOD_PATH="$out" modules_install
        rm "$out"/lib/modules/*/build
        cp objects/arch/x86/boot/bzImage objects/System.map objects/vmlinux "$out"
        cp objects/.config "$out/config"
      '';

  inTree =
    name: kernel: script:
    withSource "linux-${version}-${name}"
      {
        inherit (kernel) series;
        objects = if kernel.keepsObjects then (kernelOf kernel).objects else startOf kernel;
        tree = debian.workshop;
      }
      ''
        export MAKEFLAGS="${toString definition.makeFlags}"
        ${make kernel "olddefconfig"}
        ${script}
      '';
in
{
  inherit
    source
    fit
    images
    kernelOf
    inTree
    withSource
    make
    ;
  series = build "series-${version}" {
    patches = filesOf variants.patched.series;
  } ''echo $patches >"$out"'';
  seriesApplies = name: series: withSource "check-${name}" { inherit series; } ''touch "$out"'';
}
