# The test kernels. A config is compiled once, unpatched; each kernel then
# applies its patches to those objects and rebuilds what they touch.
{ lock, debian }:
let
  definition = import ../../pkgs/kernel;
  build = debian.runIn debian.toolchain;

  package = builtins.head (lock.packagesOf "source");
  version = builtins.head (builtins.split "-" package.version);

  source = build "linux-${version}-source" { inherit (package) deb; } ''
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

  # A tar file, dated after the store's files, so that make finds it up to date.
  objectsOf =
    fragments:
    build "linux-${version}-objects" { } ''
      source ${./kernel-make.sh}
      copy_source ${source}
      install -Dm644 ${configOf fragments} objects/.config
      kernel_make bzImage modules
      tar -c --zstd --sort=name --mtime=@1000 -f "$out" objects
    '';

  kernelOf =
    name:
    { fragments, series }:
    build "linux-${version}-${name}" { patches = map (entry: entry.patch) series; } ''
      source ${./kernel-make.sh}
      copy_source ${source}
      bash ${../../pkgs/kernel/apply-series.sh} source $patches
      tar -x --zstd --no-same-owner -f ${objectsOf fragments}
      kernel_make bzImage modules
      kernel_make INSTALL_MOD_PATH="$out" modules_install
      rm "$out"/lib/modules/*/build
      cp objects/arch/x86/boot/bzImage objects/System.map objects/vmlinux "$out"
      cp objects/.config "$out/config"
    '';
in
{
  inherit
    source
    version
    objectsOf
    configOf
    ;
  images = builtins.mapAttrs kernelOf definition.variants;
}
