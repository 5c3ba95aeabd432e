# The XDP program that veth.sh attaches. Upstream's needs clang.
	.section xdp, "ax"
	.global pass_all
	.type pass_all, @function
pass_all:
	mov %r0, 2
	exit
	.size pass_all, . - pass_all

	.section license, "aw"
	.asciz "GPL"
