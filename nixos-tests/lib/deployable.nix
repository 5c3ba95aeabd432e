# Boots the kernel that `nix build` gives, through the module.
{ module, kernel }:
{
  name = "deployable-kernel";
  requiredFeatures.kvm = false;

  nodes.machine =
    { lib, ... }:
    {
      imports = [ module ];
      netproof = {
        enable = true;
        package = kernel;
        udpDrops.enable = true;
        udpBuffers.max = 4194304;
      };
      # Drops the user-mode NIC, which leads to the host's network.
      virtualisation.qemu.networkingOptions = lib.mkForce [ ];
    };

  testScript = ''
    machine.wait_for_unit("multi-user.target")
    machine.succeed("grep -x udp-rcvbuf/rcvbuf-events /run/booted-system/etc/netproof/patches")
    machine.succeed("grep -x 4194304 /proc/sys/net/core/rmem_max")
    # Only a patched kernel has these events.
    machine.succeed("netproof-udp-drops --seconds 1 --source events")
    # Unlike the test kernels, this one has the patched code in modules.
    machine.succeed(
        "ip link add br0 up type bridge vlan_filtering 1",
        "ip link add port master br0 up type veth peer name far",
        "ip link add link far name far.5 type vlan id 5",
        "ip link delete port",
    )
    machine.succeed("grep -x 0 /proc/sys/kernel/tainted")
  '';
}
