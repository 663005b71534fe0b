#include "textflag.h"

// filter is a signal handler, which the kernel calls as a C function. R1 points to the siginfo_t.
// It drops a signal that a process of this PID namespace has sent, and passes any other on to Go's handler.
TEXT filter<>(SB), NOSPLIT|NOFRAME, $0
	MOVW	8(R1), R9	// si_code is positive if the kernel has raised the signal
	CMPW	$0, R9
	BGT	pass
	MOVW	16(R1), R9	// si_pid is 0 for a sender outside this namespace
	CBZW	R9, pass
	RET
pass:
	MOVD	·goHandler(SB), R9
	JMP	(R9)

TEXT ·filterAddress(SB), NOSPLIT, $0-8
	MOVD	$filter<>(SB), R0
	MOVD	R0, ret+0(FP)
	RET
