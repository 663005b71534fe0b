#include "textflag.h"

// filter is a signal handler, which the kernel calls as a C function. SI points to the siginfo_t.
// It drops a signal that a process of this PID namespace has sent, and passes any other on to Go's handler.
TEXT filter<>(SB), NOSPLIT|NOFRAME, $0
	CMPL	8(SI), $0	// si_code is positive if the kernel has raised the signal
	JGT	pass
	CMPL	16(SI), $0	// si_pid is 0 for a sender outside this namespace
	JEQ	pass
	RET
pass:
	MOVQ	·goHandler(SB), AX
	JMP	AX

TEXT ·filterAddress(SB), NOSPLIT, $0-8
	LEAQ	filter<>(SB), AX
	MOVQ	AX, ret+0(FP)
	RET
