# A run from nixos-tests as a check, with its driver as the `driver` attribute.
{
  debian,
  program,
  run,
  kernel,
}:
let
  inherit (builtins)
    attrValues
    concatMap
    concatStringsSep
    mapAttrs
    ;
  inherit (debian) runtime;
  inherit (program) runPath writeScript writeText;

  qemu = "/usr/bin/qemu-system-x86_64";
  image = "${kernel}/bzImage";
  vmlinux = "${kernel}/vmlinux";

  mountOptions = "trans=virtio,version=9p2000.L,cache=loose,msize=512000";
  # The kernel hands parameters that it does not know to init as its environment.
  commandLine = toString (
    run.kernelParams
    ++ [
      "console=ttyS0 panic=-1 ro root=root rootfstype=9p rootflags=${mountOptions}"
      "PATH=/usr/bin:/usr/sbin PYTHONPATH=${runPath} NETPROOF_KERNEL=${kernel}"
      ''init=/usr/bin/sh -- -c "mount -t 9p -o ro,${mountOptions} store /nix/store && exec bash ${./guest-init.sh}"''
    ]
  );

  readOnly = "security_model=none,multidevs=remap,readonly=on";
  nicOptions =
    model: nic:
    "-device ${model},netdev=${nic.netdev},mac=${nic.mac},romfile= "
    + ''-netdev vde,id=${nic.netdev},sock="$QEMU_VDE_SOCKET_${toString nic.segment}"'';

  startScript =
    name: node:
    writeText "run-${name}-vm" ''
      #!/bin/sh
      exec ${qemu} -name ${name} -nodefaults -machine accel=tcg \
        -m ${toString node.memoryMiB} -smp ${toString node.cores} \
        -kernel ${image} -append '${commandLine}' \
        -virtfs local,path=${runtime},mount_tag=root,${readOnly} \
        -virtfs local,path=/nix/store,mount_tag=store,${readOnly} \
        -virtfs local,path="$SHARED_DIR",mount_tag=shared,security_model=none \
        ${concatStringsSep " " (map (nicOptions node.nicModel) node.nics)} \
        $QEMU_OPTS "$@"
    '';

  segments = concatMap (node: map (nic: nic.segment) node.nics) (attrValues run.nodes);
  unique = builtins.foldl' (
    seen: each: if builtins.elem each seen then seen else seen ++ [ each ]
  ) [ ];

  # In the NixOS test driver's format, so that it can run these guests too.
  config = writeText "driver.json" (
    builtins.toJSON {
      vms = mapAttrs (name: node: {
        inherit name;
        start_script = startScript name node;
      }) run.nodes;
      containers = { };
      vlans = unique segments;
      global_timeout = 3600;
      enable_ssh_backdoor = false;
      test_script = writeText "test-script.py" (
        run.testScript (writeText "plan.json" (run.plan { inherit image vmlinux qemu; }))
      );
    }
  );

  # With no network and as process 1 of its own namespace, the runner gives
  # guests no way out and takes every QEMU with it, however it ends.
  launcher = writeText "launch" ''
    #!/bin/sh
    export PYTHONPATH=${runPath}
    exec setpriv --pdeathsig KILL unshare --net --pid --fork --kill-child \
      python3 -B -m netproof_runner --config "$1" --output_directory "$2"
  '';

  driver = writeScript "driver-${run.name}" "bin/nixos-test-driver" ''
    #!${debian.busybox} sh
    [ $# = 2 ] && [ "$1" = -o ] && [ -d "$2" ] || { echo "usage: $0 -o EXISTING_FOLDER" >&2; exit 2; }
    exec ${debian.busybox} env -i NETPROOF_MODE="$NETPROOF_MODE" QEMU_OPTS="$QEMU_OPTS" \
      NETPROOF_ACCELERATOR="$NETPROOF_ACCELERATOR" NETPROOF_REQUEST="$NETPROOF_REQUEST" \
      NETPROOF_SHARE="$NETPROOF_SHARE" ${debian.busybox} sh ${./share.sh} ${runtime} \
      ${debian.busybox} sh ${./enter.sh} ${runtime} "$(realpath "$2")" ${launcher} ${config} /build
  '';
in
debian.runIn runtime "check-${run.name}" { } ''
  mkdir "$out"
  ${run.prelude or ""}
  ${launcher} ${config} "$out"
''
// {
  inherit driver launcher config;
}
