# Provokes real faults in a real guest, to show that the harness catches them.
{
  debian,
  images,
  program,
  checkOf,
}:
let
  faults = checkOf (
    import ../../nixos-tests/lib/run.nix {
      scenario = "faults";
      folder = ../tests/harness/faults;
      kernel = (import ../../pkgs/kernel).variants.stock;
    }
  );
in
debian.runIn debian.runtime "check-harness"
  {
    LAUNCHER = faults.launcher;
    DRIVER_CONFIG = faults.config;
    OTHER_IMAGE = "${images.patched}/bzImage";
    PYTHONPATH = program.runPath;
  }
  ''
    cp ${../tests/harness/test_harness.py} test_harness.py
    python3 -m pytest -v test_harness.py
    touch "$out"
  ''
