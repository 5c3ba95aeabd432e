# The patches that each one needs in order to apply and to compile.
{
  "link-up/noqueue-carrier-loss" = [ "common/listener-backlog" ];
  "link-up/urgent-burst" = [ "common/listener-backlog" ];
  "link-up/carrier-at-open" = [ "link-up/urgent-burst" ];
  "link-up/cross-namespace-link" = [ "link-up/carrier-at-open" ];
  "link-up/closed-devices" = [ "link-up/urgent-burst" ];
  "link-up/first-loss" = [ "link-up/cross-namespace-link" ];
  "netns-teardown/ipv6-routes-by-device" = [ "common/listener-backlog" ];
  "netns-teardown/nsid-batch" = [ "common/listener-backlog" ];
  "netns-teardown/bridge-port-grace-period" = [ "common/listener-backlog" ];
  "netns-teardown/vlan-no-devices" = [ "common/listener-backlog" ];
  "netns-teardown/hurried-barrier" = [ "common/listener-backlog" ];
  "netns-teardown/expedited-under-rtnl" = [ "netns-teardown/hurried-barrier" ];
  "netns-teardown/bridge-new-port" = [ "netns-teardown/bridge-other-ports" ];
  "bridge-fdb/entries-by-port" = [ "netns-teardown/bridge-port-grace-period" ];
  "bridge-fdb/flush-batches" = [ "bridge-fdb/entries-by-port" ];
  "bridge-fdb/vlan-range" = [ "bridge-fdb/flush-batches" ];
  "bridge-fdb/dump-by-port" = [ "bridge-fdb/flush-batches" ];
  "bridge-fdb/ageing-queue" = [ "bridge-fdb/dump-by-port" ];
  "bridge-fdb/learning-limit" = [ "bridge-fdb/flush-batches" ];
  "bridge-fdb/vid-index" = [ "common/listener-backlog" ];
  "bridge-fdb/vxlan-index" = [
    "common/listener-backlog"
    "bridge-fdb/vxlan-dump"
  ];
  "vlan-tx/slots-in-use" = [ "netns-teardown/vlan-no-devices" ];
  "vlan-tx/dead-ipv4-routes" = [ "common/listener-backlog" ];
  "vlan-tx/shared-ipv6-prefix" = [ "netns-teardown/ipv6-routes-by-device" ];
  "vlan-tx/addresses-by-device" = [
    "common/listener-backlog"
    "netns-teardown/addrconf-empty-buckets"
  ];
  "vlan-tx/upper-links" = [ "common/listener-backlog" ];
}
