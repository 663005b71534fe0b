package archive

import (
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

// compilerOptions keeps the JIT compilers from the code that only the start runs.
// They would take half of the CPU time before a build's first step.
// cpuLimit is in cores, and 0 if there is none.
func compilerOptions(java spec.Java, cpuLimit float64) []string {
	mayHaveOwnTuning := java.HasOption("-XX:Tier", "-XX:-TieredCompilation", "-XX:Compile", "-Xint", "-Xcomp",
		"@", "-XX:VMOptionsFile", "-XX:Flags")
	if java.Release() < 17 || !java.IsHotSpot() || mayHaveOwnTuning {
		return nil
	}
	options := []string{
		// C2 waits for 10 times as many calls as usual. With more, a long build's transfers lose what the start has gained.
		"-XX:Tier4InvocationThreshold=50000",
		"-XX:Tier4MinInvocationThreshold=6000",
		// It waits for 50 times as many turns of a loop, which still pass in milliseconds.
		"-XX:Tier4CompileThreshold=750000",
		"-XX:Tier4BackEdgeThreshold=2000000",
		"-XX:CompileCommand=quiet",
	}
	// With a second core, C1 works beside the agent and costs it no time. Otherwise it waits for 3 times as many calls.
	if cpuLimit > 0 && cpuLimit <= 1 {
		options = append(options,
			"-XX:Tier3InvocationThreshold=600", "-XX:Tier3MinInvocationThreshold=300", "-XX:Tier3CompileThreshold=6000")
	}
	// Only C2 uses the processor's instructions for AES and SHA, which each byte of the channel and of a jar needs.
	// It does so in these callers. They are small, so it compiles them almost at once.
	for _, method := range []string{
		"com.sun.crypto.provider.AESCrypt::encryptBlock",
		"com.sun.crypto.provider.CounterMode::crypt",
		"com.sun.crypto.provider.GHASH::update",
		"com.sun.crypto.provider.GHASH::processBlocksDirect",
		"sun.security.provider.SHA2::implCompress",
	} {
		options = append(options, "-XX:CompileCommand=CompileThresholdScaling,"+method+",0.001")
	}
	return options
}

func cpuLimit() float64 {
	if cpu := cgroup.Read().CPU; cpu != nil {
		return cpu.Limit
	}
	return 0
}
