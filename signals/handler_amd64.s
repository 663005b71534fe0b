#include "textflag.h"

// The kernel calls these two as C functions. SI points to the siginfo_t.

// report writes the start of the siginfo_t to a pipe.
TEXT report<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ	·reportFD(SB), DI
	MOVQ	$24, DX	// the size of a signalInfo
	MOVQ	$1, AX	// write
	SYSCALL
	RET

// filter drops a signal that a process of this PID namespace has sent, and passes any other on to Go's handler.
TEXT filter<>(SB), NOSPLIT|NOFRAME, $0
	CMPL	8(SI), $0	// si_code is positive if the kernel has raised the signal
	JGT	pass
	CMPL	16(SI), $0	// si_pid is 0 for a sender outside this namespace
	JEQ	pass
	RET
pass:
	MOVQ	·goHandler(SB), AX
	JMP	AX

TEXT ·handlers(SB), NOSPLIT, $0-16
	LEAQ	report<>(SB), AX
	MOVQ	AX, report+0(FP)
	LEAQ	filter<>(SB), AX
	MOVQ	AX, filter+8(FP)
	RET
