#include "textflag.h"

// The kernel calls these two as C functions. R1 points to the siginfo_t.

// report writes the start of the siginfo_t to a pipe.
TEXT report<>(SB), NOSPLIT|NOFRAME, $0
	MOVD	·reportFD(SB), R0
	MOVD	$24, R2	// the size of a signalInfo
	MOVD	$64, R8	// write
	SVC
	RET

// filter passes a true fault on to Go's handler, and drops a signal that a process has sent.
TEXT filter<>(SB), NOSPLIT|NOFRAME, $0
	MOVW	8(R1), R9	// si_code is positive if the kernel has raised the signal
	CMPW	$0, R9
	BGT	pass
	RET
pass:
	MOVD	·goHandler(SB), R9
	JMP	(R9)

TEXT ·handlers(SB), NOSPLIT, $0-16
	MOVD	$report<>(SB), R0
	MOVD	R0, report+0(FP)
	MOVD	$filter<>(SB), R0
	MOVD	R0, filter+8(FP)
	RET
