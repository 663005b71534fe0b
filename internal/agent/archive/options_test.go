package archive

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

func TestWhichOptionsGoWithTheArchive(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		version, options string
		archive, tuned   bool
	}{
		{"21.0.1", "-Xmx512m -Xms1 --add-opens java.base/java.lang=ALL-UNNAMED", true, true},
		{"25-ea", "--add-opens java.base/java.lang=ALL-UNNAMED", false, true},
		{"25", "-Xmx40g", false, true},
		{"25", "-Xmx40g -Xmx30G", true, true},
		{"21", "-XX:MaxHeapSize=40000M", false, true},
		{"21", "-XX:MaxRAMPercentage=75.0", false, true},
		{"21", "-XX:MaxRAMPercentage=75 -Xmx1g", true, true},
		{"21", "-XX:MaxRAMPercentage=25", true, true},
		{"21", "-XX:MaxRAM=256g", false, true},
		{"21", "-XX:MaxRAM=256g -XX:MaxRAMPercentage=10", true, true},
		{"21", "-XX:MaxRAM=8g -XX:MaxRAMPercentage=75", true, true},
		{"17", "-XX:MaxRAMFraction=1", false, true},
		{"21", "-XX:InitialRAMPercentage=60", false, true},
		{"21", "-Xms40g", false, true},
		{"21", "-XX:TieredStopAtLevel=1", true, false},
		{"11.0.2", "", true, false},
	} {
		home := t.TempDir()
		if err := errors.Join(os.Mkdir(home+"/bin", 0o755), os.WriteFile(home+"/bin/java", nil, 0o755), os.WriteFile(home+"/release", []byte(`JAVA_VERSION="`+c.version+`"`), 0o644)); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(os.MkdirAll(home+"/lib/server", 0o755), os.WriteFile(home+"/lib/server/libjvm.so", nil, 0o644)); err != nil {
			t.Fatal(err)
		}
		java := spec.JavaFrom(config.Env{"JAVA_HOME": home, "JAVA_OPTS": c.options})
		if why, tuning := ruledOut(java, func() float64 { return 64 << 30 }), compilerOptions(java, 0); (why == "") != c.archive || (tuning != nil) != c.tuned {
			t.Errorf("Java %s with %q: %q, and %v", c.version, c.options, why, tuning)
		}
		for limit, wantsC1Held := range map[float64]bool{0: false, 0.512: true, 1: true, 2: false} {
			holdsC1 := slices.Contains(compilerOptions(java, limit), "-XX:Tier3InvocationThreshold=600")
			if holdsC1 != (c.tuned && wantsC1Held) {
				t.Errorf("Java %s with %q and %v cores: C1 is held back: %t", c.version, c.options, limit, holdsC1)
			}
		}
	}
}
