#include "textflag.h"

// The kernel calls these two as C functions. R1 points to the siginfo_t.

// report writes the start of the siginfo_t to a pipe.
TEXT report<>(SB), NOSPLIT|NOFRAME, $0
	MOVD	·reportFD(SB), R0
	MOVD	$24, R2	// the size of a signalInfo
	MOVD	$64, R8	// write
	SVC
	RET

// filter drops a signal that a process of this PID namespace has sent, and passes any other on to Go's handler.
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

TEXT ·handlers(SB), NOSPLIT, $0-16
	MOVD	$report<>(SB), R0
	MOVD	R0, report+0(FP)
	MOVD	$filter<>(SB), R0
	MOVD	R0, filter+8(FP)
	RET
