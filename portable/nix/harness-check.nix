# Provokes real faults in a real guest, to show that the harness catches them.
{
  debian,
  kernels,
  program,
  scenario,
}:
let
  inherit ((import ../../pkgs/kernel).variants) stock;
  run = (import ../../nixos-tests).describe "faults" ../tests/harness/faults "stock" stock;
  faults = scenario run kernels.images.stock;
in
debian.runIn debian.runtime "check-harness"
  {
    LAUNCHER = faults.launcher;
    DRIVER_CONFIG = faults.config;
    OTHER_IMAGE = "${kernels.images.patched}/bzImage";
    PYTHONPATH = program.pythonPath;
  }
  ''
    cp ${../tests/harness/test_harness.py} test_harness.py
    python3 -m pytest -v test_harness.py
    touch "$out"
  ''
