# One run of a scenario on one kernel, as data that both platforms make a check of. Builtins only.
{
  scenario,
  folder ? (import ../.).${scenario},
  # As pkgs/kernel describes one.
  kernel,
  name ? "${scenario}-${kernel.variant}",
  # See netproof.contract.request.
  request ? { },
  # Paths in the guests, and the store paths that they lead to.
  links ? { },
}:
let
  inherit (builtins) filter mapAttrs;
  inherit (kernel) isDebug;
  # It has a topology and nothing else, for a user's script or shell.
  isBare = !builtins.pathExists (folder + "/__init__.py");
  slowdown = if isDebug then 4 else 1;

  nodes = import ./topology.nix {
    topology = import (folder + "/topology.nix");
    memoryFactor = if isDebug then 2 else 1;
  };

  # Each has a text of its own, since a store may link equal files together.
  locks = builtins.genList (index: builtins.toFile "netproof-lock" (toString index)) 49;

  claimsOf = map (entry: {
    inherit (entry) name proofs breaks;
  });
in
{
  inherit
    name
    isBare
    kernel
    nodes
    slowdown
    ;

  kernelParams = [
    # Parts of a kernel's trace are printed at the info level.
    "loglevel=7"
    "printk.devkmsg=on"
    # A busy host would otherwise fail the guest's checks of its timers.
    "no_timer_check"
    "tsc=reliable"
    "clocksource=tsc"
    # The kernel's default limits, stretched for a kernel that is slow by design.
    "sysctl.kernel.hung_task_timeout_secs=${toString (120 * slowdown)}"
    "watchdog_thresh=${toString (10 * slowdown)}"
    "rcupdate.rcu_cpu_stall_timeout=${toString (21 * slowdown)}"
  ]
  ++ (if isDebug then [ "kmemleak=on" ] else [ ]);

  # Read by netproof.contract.plan.
  plan =
    {
      image,
      vmlinux,
      qemu,
      settle ? "true",
      # What each guest's own system takes.
      systemMiB ? 0,
      bootSeconds ? 300,
    }:
    builtins.toJSON {
      inherit
        scenario
        qemu
        settle
        request
        links
        locks
        slowdown
        ;
      # Empty unless the evaluation is impure.
      accelerator = builtins.getEnv "NETPROOF_ACCELERATOR";
      needs = builtins.concatStringsSep "" (
        map builtins.readFile (
          filter builtins.pathExists [
            ../needs.config
            (folder + "/needs.config")
          ]
        )
      );
      modules = kernel.modules or [ ];
      finds_leaks = isDebug;
      folder = "${folder}";
      is_bare = isBare;
      stage = "${./stage}";
      kernel = {
        inherit image vmlinux;
        inherit (kernel) variant;
        patches = claimsOf kernel.series;
        upstream = claimsOf kernel.upstream;
        has_modules = kernel.hasModules or true;
      };
      nics = mapAttrs (_: node: node.nics) nodes;
      memory_mib = builtins.foldl' (sum: node: sum + node.memoryMiB + systemMiB) 0 (
        builtins.attrValues nodes
      );
      boot_seconds = bootSeconds * slowdown;
      step_seconds = 900 * slowdown + 60 * request.sizes.minutes or 0;
    };

  testScript = planFile: ''
    from netproof.harness.run import run_scenario

    run_scenario("${planFile}", machines_qemu, driver.out_dir)
  '';
}
