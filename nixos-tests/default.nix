# The scenarios as data, for both platforms. Builtins only.
let
  inherit (builtins)
    attrNames
    concatMap
    elemAt
    filter
    genList
    length
    listToAttrs
    mapAttrs
    ;

  entries = builtins.readDir ./.;
  folders = filter (name: entries.${name} == "directory") (attrNames entries);

  numbered = function: list: genList (index: function (index + 1) (elemAt list index)) (length list);
  hexDigit = number: builtins.substring number 1 "0123456789abcdef";
  hexByte = number: hexDigit (number / 16) + hexDigit (number - number / 16 * 16);

  # On a VDE hub virtio-net has one queue, and vmxnet3 one for each vCPU.
  nicModelOf = node: if node.multiqueue or false then "vmxnet3" else "virtio-net-pci";

  # Addresses and QEMU ids follow the NixOS test driver's own numbering.
  nicsOf =
    nodeNumber: node:
    numbered (position: name: rec {
      inherit name;
      segment = node.nics.${name};
      mac = "52:54:00:12:${hexByte segment}:${hexByte nodeNumber}";
      netdev = "vlan${toString position}";
    }) (attrNames node.nics);

  # Each has a text of its own, since a store may link equal files together.
  locks = genList (index: builtins.toFile "netproof-lock" (toString index)) 49;

  claimsOf = map (entry: {
    inherit (entry) name proofs breaks;
  });

  # Describes the run of the scenario in `folder` on one kernel.
  describe = describeWith { };

  describeWith =
    {
      name ? null,
      # See netproof.harness.request.
      request ? { },
      links ? { },
    }:
    scenario: folder: variant: kernel:
    let
      topology = import (folder + "/topology.nix");
      isDebug = kernel.isDebug or false;
      slowdown = if isDebug then 4 else 1;

      nodes = listToAttrs (
        numbered (number: name: {
          inherit name;
          value = {
            inherit (topology.${name}) cores;
            memoryMiB = topology.${name}.memoryMiB * (if isDebug then 2 else 1);
            nics = nicsOf number topology.${name};
            nicModel = nicModelOf topology.${name};
          };
        }) (attrNames topology)
      );
    in
    {
      name = if name == null then "${scenario}-${variant}" else name;
      inherit
        variant
        kernel
        nodes
        isDebug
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

      # Read by netproof.harness.plan.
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
            ;
          needs = builtins.concatStringsSep "" (
            map builtins.readFile (
              filter builtins.pathExists [
                ./needs.config
                (folder + "/needs.config")
              ]
            )
          );
          modules = kernel.modules or [ ];
          finds_leaks = isDebug;
          folder = "${folder}";
          kernel = {
            inherit variant image vmlinux;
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
    };

  # Folders are Python packages, so they spell a scenario's hyphens as underscores.
  scenarioOf = builtins.replaceStrings [ "_" ] [ "-" ];
  inherit (import ../pkgs/kernel) variants variantsOf;

  # The controls run only in the scenarios whose guards they break.
  breaksGuardOf =
    scenario: kernel:
    builtins.any (guard: builtins.match "${scenario}:.*" guard != null) (
      concatMap (entry: entry.breaks) kernel.series
    );

  runsWith =
    kernels:
    concatMap (
      folder:
      let
        scenario = scenarioOf folder;
        isRun = variant: variant != "controls" || breaksGuardOf scenario kernels.controls;
      in
      map (variant: describe scenario (./. + "/${folder}") variant kernels.${variant}) (
        filter isRun (attrNames kernels)
      )
    ) folders;
  byName =
    list:
    listToAttrs (
      map (run: {
        inherit (run) name;
        value = run;
      }) list
    );
in
{
  inherit
    describe
    describeWith
    runsWith
    byName
    ;

  folderOf = scenario: ./. + "/${builtins.replaceStrings [ "-" ] [ "_" ] scenario}";

  # The runs of a scenario from another flake, whose own patches go on top of ours.
  runsOf =
    {
      name,
      folder,
      patches ? [ ],
    }:
    let
      own = map (
        entry:
        {
          proofs = [ ];
          breaks = [ ];
        }
        // entry
      ) patches;
      patched = variants.patched // {
        series = variants.patched.series ++ own;
        startsFrom = if own == [ ] then variants.patched.startsFrom else "patched";
      };
    in
    if !builtins.pathExists (folder + "/topology.nix") then
      throw "netproof: ${toString folder} has no topology.nix. Flakes see only the files that git tracks."
    else
      byName [
        (describe name folder "stock" variants.stock)
        (describe name folder "patched" patched)
      ];

  scenarios = map scenarioOf folders;

  runsOn =
    version:
    let
      parts = builtins.partition (run: run.isDebug) (runsWith (variantsOf version));
      trial = import ../pkgs/kernel/trial.nix version;
    in
    {
      runs = byName parts.wrong;
      debugRuns = byName parts.right;
      trialRuns =
        if trial == null then
          { }
        else
          byName (runsWith {
            inherit trial;
          });
    };
}
