# A run from ./run.nix as a NixOS test.
{
  run,
  kernel,
  module,
  library,
}:
{
  config,
  hostPkgs,
  lib,
  ...
}:
let
  # NixOS itself needs more than a portable guest's shell.
  systemMiB = 512;
  # A bare systemd with its initrd takes over a minute on the instruction clock, and NixOS does more.
  bootSeconds = 1800;
  year = 365 * 24 * 3600;
  # The instruction clock leaps whenever a guest waits for the host. The harness has its own limits.
  patience = {
    DefaultTimeoutStartSec = lib.mkForce "infinity";
    DefaultDeviceTimeoutSec = lib.mkForce "infinity";
  };

  plan = run.plan {
    inherit systemMiB bootSeconds;
    image = "${kernel}/bzImage";
    vmlinux = "${kernel.dev}/vmlinux";
    qemu = "${config.qemu.package}/bin/qemu-system-x86_64";
    # udev polls each new link, which would hide the delays under test.
    settle = "systemctl is-system-running --wait || true; udevadm settle; udevadm control --stop-exec-queue";
  };
in
{
  inherit (run) name;
  requiredFeatures.kvm = false;
  # The harness limits each boot and step. A shell, or a wait for other checks, has no limit.
  globalTimeout = year;
  meta.timeout = year;
  extraPythonPackages = _: [ library ];
  testScript = run.testScript (hostPkgs.writeText "plan.json" plan);

  nodes = lib.mapAttrs (_: node: {
    # The test framework has no option for the model of its NICs.
    options.virtualisation.qemu.options = lib.mkOption {
      apply = map (lib.replaceStrings [ "virtio-net-pci" ] [ node.nicModel ]);
    };
    config.virtualisation = {
      inherit (node) cores;
      memorySize = node.memoryMiB + systemMiB;
      interfaces = lib.listToAttrs (
        map (nic: lib.nameValuePair nic.name { vlan = nic.segment; }) node.nics
      );
    };
  }) run.nodes;

  defaults =
    { pkgs, ... }:
    {
      imports = [ module ];
      netproof = {
        enable = true;
        package = kernel;
      };

      boot = {
        kernelParams = lib.mkAfter run.kernelParams;
        # As on the portable guests.
        kernel.sysctl = {
          "kernel.hung_task_timeout_secs" = lib.mkForce (120 * run.slowdown);
          "net.core.default_qdisc" = "pfifo_fast";
          # New namespaces get the kernel's defaults, and not systemd's.
          "net.core.devconf_inherit_init_net" = 2;
        };
        # The test kernel has built in all that it needs to boot.
        initrd = {
          includeDefaultModules = false;
          availableKernelModules = lib.mkForce [ ];
          kernelModules = lib.mkForce [ ];
          systemd.settings.Manager = patience;
        };
      };
      systemd.settings.Manager = patience;

      virtualisation = {
        graphics = false;
        # Drops the user-mode NIC, which leads to the host's network.
        qemu.networkingOptions = lib.mkForce [ "-nic none" ];
        # A node has only the NICs of its topology.
        vlans = [ ];
      };
      networking = {
        firewall.enable = false;
        useDHCP = false;
      };

      environment.systemPackages = [
        (pkgs.python3.withPackages (_: [ library ]))
        pkgs.ethtool
        pkgs.iperf3
        pkgs.netperf
        pkgs.nftables
        pkgs.pahole
        pkgs.perf
      ]
      ++ lib.optionals run.isBare [
        (lib.hiPrio (
          pkgs.python3.withPackages (packages: [
            packages.jsonschema
            packages.pyyaml
          ])
        ))
        pkgs.bc
        pkgs.bpftrace
        pkgs.conntrack-tools
        pkgs.iptables
        pkgs.jq
        pkgs.ndisc6
        pkgs.netsniff-ng
        pkgs.socat
        pkgs.strace
        pkgs.tcpdump
        pkgs.traceroute
        pkgs.wireguard-tools
      ];
    };
}
