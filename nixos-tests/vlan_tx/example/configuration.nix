# VLAN 50 on eth1, with each CPU limited to 1 Gbit/s. networking.vlans cannot
# set the number of queues, so a service makes the device.
{ pkgs, ... }:
{
  systemd.services.shaped-vlan = {
    wantedBy = [ "multi-user.target" ];
    bindsTo = [ "sys-subsystem-net-devices-eth1.device" ];
    after = [ "sys-subsystem-net-devices-eth1.device" ];
    before = [ "network.target" ];
    path = [ pkgs.iproute2 ];
    serviceConfig = {
      Type = "oneshot";
      RemainAfterExit = true;
      ExecStart = "${pkgs.bash}/bin/bash ${./shape-per-cpu.sh} eth1 shaped 50 1gbit";
      ExecStopPost = "-${pkgs.iproute2}/bin/ip link delete shaped";
    };
  };

  networking.interfaces.shaped.ipv4.addresses = [
    {
      address = "10.0.50.1";
      prefixLength = 24;
    }
  ];
}
