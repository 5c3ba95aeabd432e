from netproof.udp_drops.cli import main

main()
