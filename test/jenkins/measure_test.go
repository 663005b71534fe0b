//go:build jenkins

package jenkins

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
)

// workload is what each pod of a benchmark does.
type workload struct {
	// cpu is the agent's limit, or "".
	cpu       string
	webSocket bool
	// then has what it does after its first step, in order.
	then []figure
}

// figure is the name of something that is measured, with its unit.
type figure string

const (
	inNode    figure = "in node, s"
	firstStep figure = "first step, s"
	cpuTime   figure = "the agent's CPU time, s"
	sent      figure = "sent by the controller, MB"
	stashTime figure = "60 MiB stashed, s"
	logTime   figure = "100 MB logged, s"
	// transferTime is the sum of the last two.
	transferTime figure = "all transfers, s"
)

// figures are those of one build.
type figures map[figure]float64

func (l workload) figureNames() []figure {
	transfers := slices.Compact(slices.Sorted(slices.Values(l.then)))
	if len(transfers) > 1 {
		transfers = append(transfers, transferTime)
	}
	return append([]figure{inNode, firstStep, cpuTime, sent}, transfers...)
}

// contender is one kind of pod.
type contender struct {
	name  string
	world *world
	// javaOptions is its JAVA_OPTS.
	javaOptions string
}

// newContender returns a contender with its own namespace and Jenkins cloud. values are arguments for helm install.
func newContender(b *testing.B, name string, way way, values ...string) contender {
	b.Helper()
	w := newWorld(b, way, "")
	w.values = values
	var err error
	if w.pods, err = watchPods(w.name); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(w.tearDown)
	if err := errors.Join(w.open(), w.addCloud(), w.installChart()); err != nil {
		b.Fatal(err)
	}
	return contender{name: name, world: w}
}

// measure runs one build, and waits until its pod is gone.
func (c contender) measure(load workload) (figures, error) {
	w := c.world
	earlier := len(w.pods.all())
	if err := c.startBuild(load); err != nil {
		return nil, err
	}
	readings, err := w.awaitReadings()
	if err != nil {
		return nil, err
	}
	pods := w.pods.all()[earlier:]
	if len(pods) != 1 {
		return nil, errors.New("the build has not had exactly one pod:\n" + w.pods.log())
	}
	sinceCreation := func(name string) float64 {
		return time.UnixMilli(int64(readings[name])).Sub(pods[0].seenAt).Seconds()
	}
	measured := figures{
		inNode:    sinceCreation("node"),
		firstStep: sinceCreation("step"),
		cpuTime:   readings["cpu"] / 1e9,
		sent:      readings["bytes"] / 1e6,
		stashTime: readings["stash"] / 1e3,
		logTime:   readings["log"] / 1e3,
	}
	measured[transferTime] = measured[stashTime] + measured[logTime]
	_, err = w.controller.groovy("Jenkins.get().getItem(job).delete()", "job="+w.job())
	return measured, errors.Join(err, w.gone(nil, nil))
}

func (c contender) startBuild(load workload) error {
	w := c.world
	limits := "{}"
	if load.cpu != "" {
		// A step's output passes through the agent's heap at once. With 512Mi, 100 MB do not fit.
		limits = "{cpu: " + load.cpu + ", memory: 2Gi}"
	}
	pipeline, err := groovyFiles.ReadFile("groovy/bench.groovy")
	if err != nil {
		return err
	}
	const setMode = `
		def cloud = Jenkins.get().getCloud(name)
		cloud.webSocket = webSocket == 'true'
		cloud.jenkinsTunnel = cloud.webSocket ? null : tunnel`
	_, err = w.controller.groovy(setMode, "name="+w.name, "webSocket="+strconv.FormatBool(load.webSocket),
		"tunnel="+w.host("jenkins-agent")+":"+w.tunnel.port)
	if err != nil {
		return err
	}
	var then []string
	for _, step := range load.then {
		then = append(then, strconv.FormatBool(step == stashTime))
	}
	return w.startJob("pipeline", strings.NewReplacer(
		"{{AGENT_IMAGE}}", cluster.StockImage, "{{LIMITS}}", limits, "{{OPTIONS}}", c.javaOptions,
		"{{STASHES}}", strings.Join(then, ", ")).Replace(string(pipeline)))
}

// awaitReadings returns what the last job has printed at its end.
func (w *world) awaitReadings() (map[string]float64, error) {
	var end string
	err := until(func() error {
		end = w.consoleEnd()
		if strings.Contains(end, "seems to be removed or offline") {
			return final{errors.New("the agent has failed")}
		}
		if !finished.MatchString(end) {
			return errors.New("the build has not ended")
		}
		return nil
	})
	line := regexp.MustCompile(`readings: (.*)`).FindStringSubmatch(end)
	if err != nil || line == nil {
		return nil, errors.Join(err, errors.New("the console has no readings:\n"+end+w.pods.log()))
	}
	readings := map[string]float64{}
	for pair := range strings.FieldsSeq(line[1]) {
		name, value, _ := strings.Cut(pair, "=")
		if readings[name], err = strconv.ParseFloat(value, 64); err != nil {
			return nil, err
		}
	}
	return readings, nil
}

// consoleEnd returns the last lines of the last job's console. The rest may be large.
func (w *world) consoleEnd() string {
	const size = 16 << 10
	log, err := os.Open(filepath.Join(w.controller.home, "jobs", w.job(), "builds/1/log"))
	if err != nil {
		return "" // a queued build has none
	}
	defer log.Close()
	_, _ = log.Seek(-size, io.SeekEnd) // a shorter one is read from its start
	end, _ := io.ReadAll(log)
	return consoleNote.ReplaceAllString(string(end), "")
}
