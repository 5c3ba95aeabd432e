# The nodes of a scenario's topology.nix, with their NICs numbered. Builtins only.
{ topology, memoryFactor }:
let
  inherit (builtins)
    attrNames
    elemAt
    genList
    length
    ;

  numbered = function: list: genList (index: function (index + 1) (elemAt list index)) (length list);
  hexDigit = number: builtins.substring number 1 "0123456789abcdef";
  hexByte = number: hexDigit (number / 16) + hexDigit (number - number / 16 * 16);

  nodeOf = number: node: {
    inherit (node) cores;
    memoryMiB = node.memoryMiB * memoryFactor;
    # On a VDE hub virtio-net has one queue, and vmxnet3 one for each vCPU.
    nicModel = if node.multiqueue or false then "vmxnet3" else "virtio-net-pci";
    # Addresses and QEMU ids follow the NixOS test driver's own numbering.
    nics = numbered (position: name: rec {
      inherit name;
      segment = node.nics.${name};
      mac = "52:54:00:12:${hexByte segment}:${hexByte number}";
      netdev = "vlan${toString position}";
    }) (attrNames node.nics);
  };
in
builtins.listToAttrs (
  numbered (number: name: {
    inherit name;
    value = nodeOf number topology.${name};
  }) (attrNames topology)
)
