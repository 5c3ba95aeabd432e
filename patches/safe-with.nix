# The patches that each one would apply without, but a netlink listener could then miss events.
{
  # A batch of devices goes faster, and only the wait for listeners spaces its messages.
  "netns-teardown/conntrack-batch" = [ "common/listener-backlog" ];
  "netns-teardown/masquerade-unused-device" = [ "common/listener-backlog" ];
  "netns-teardown/neighbours-by-device" = [ "common/listener-backlog" ];
  "netns-teardown/bridge-other-ports" = [ "common/listener-backlog" ];
  "netns-teardown/addrconf-empty-buckets" = [ "common/listener-backlog" ];
  "netns-teardown/rtnl-slices" = [ "common/listener-backlog" ];
  # The pause that stands in for the walk of the table comes with the batches.
  "bridge-fdb/entries-by-port" = [ "bridge-fdb/flush-batches" ];
  # Only a dump that takes the lock is sure to show what a new listener was not told.
  "bridge-fdb/unheard-notifications" = [ "bridge-fdb/dump-by-port" ];
}
