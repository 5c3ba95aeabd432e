"""Link-up latency: how soon the kernel reports a link that has carrier."""
