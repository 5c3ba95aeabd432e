# What is made from a kernel's source besides the kernel. Builtins only.
{
  # Takes a name, a kernel and a bash script. The script runs beside `source`, to which `$patches`
  # are applied, and `objects`, which is configured. It calls `kernel_make`, and writes `$out`.
  inTree,
  kernel,
}:
let
  inherit (builtins) concatStringsSep;
  # Empty unless the program asks, in an impure evaluation.
  asked = name: builtins.toFile "asked" (builtins.getEnv name);
  compile = "kernel_make KBUILD_MODULES=1 .";
in
rec {
  # The file and line of each frame of a trace. See netproof.program.traces.
  lines = inTree "lines" kernel ''
    source ${./locate-frames.sh}
    frames=${asked "NETPROOF_FRAMES"}
    ${
      if kernel.ready or null == null then
        "${compile}; files=$(recompile_with_lines $frames)"
      else
        "files=$(find ${kernel.ready} -name vmlinux -o -name '*.ko')"
    }
    locate_frames $frames $files >"$out"
  '';

  selftestsOf =
    listFile:
    inTree "selftests" kernel ''
      source ${./selftests.sh}
      build_selftests ${listFile} "$out"
    '';
  selftests = selftestsOf (asked "NETPROOF_SELFTESTS");

  # For each of the last patches, numbered from 1, what checkpatch says of the mail that it came
  # in, and the warnings that it adds. See netproof.trial.lint.
  lintOf =
    mails:
    inTree "lint" kernel ''
      source ${./lint.sh}
      ${compile}
      lint_last_patches "$out" ${concatStringsSep " " mails}
    '';
  lint = lintOf (map builtins.storePath (builtins.fromJSON (builtins.getEnv "NETPROOF_MAILS")));
}
