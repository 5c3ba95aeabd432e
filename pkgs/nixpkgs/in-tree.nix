# Runs a script of ../kernel/workshop in the source of a test kernel, given as its derivation.
{
  pkgs,
  name,
  image,
  script,
}:
pkgs.stdenv.mkDerivation {
  name = "linux-${image.version}-${name}";
  inherit (image) src;
  patches = map (entry: entry.patch) image.kernelPatches;
  nativeBuildInputs = image.nativeBuildInputs ++ [ pkgs.sparse ];
  buildInputs = [
    pkgs.elfutils
    pkgs.libcap
    pkgs.libmnl
    pkgs.numactl
    pkgs.openssl
    pkgs.zlib
  ];
  env.CLANG = "${pkgs.clang.cc}/bin/clang -idirafter ${pkgs.libbpf}/include -idirafter ${pkgs.linuxHeaders}/include -idirafter ${pkgs.glibc.dev}/include";
  # The compiler wrapper's flags would change the instructions.
  hardeningDisable = [ "all" ];
  postPatch = "patchShebangs scripts";
  buildPhase = ''
    mkdir ../work
    mv "$PWD" ../work/source
    cd -P ..
    install -D -m644 ${image.configfile} objects/.config
    kernel_make() {
      make -C source O="$PWD/objects" --no-print-directory -j"$NIX_BUILD_CORES" "$@" 2>&1
    }
    kernel_make olddefconfig
    ${script}
  '';
  dontConfigure = true;
  dontInstall = true;
  dontFixup = true;
}
