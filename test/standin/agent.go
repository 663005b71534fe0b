package standin

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Version is that of a recent agent.
const Version = "3355.v388858a_47b_33"

// Jar returns a jar that has a version and nothing else.
func Jar(version string) []byte {
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	manifest, _ := w.Create("META-INF/MANIFEST.MF") // a buffer takes all
	_, _ = fmt.Fprintf(manifest, "Manifest-Version: 1.0\r\nMain-Class: hudson.remoting.Launcher\r\nVersion: %s\r\n", version)
	_ = w.Close()
	return jar.Bytes()
}

// agent imitates java -jar agent.jar: its options, its messages and its exit codes.
type agent struct {
	options map[string][]string
	// old is set for hudson.remoting.jnlp.Main, which exits where a newer agent retries.
	old       bool
	dismissed bool
	version   string
	// plugin has the sockets that are not the agent's own.
	plugin []net.Conn
}

// Agent runs as java with these arguments, and returns the exit code. It writes
// them, and its environment, to $STANDIN_RECORD.args and .env. STANDIN_PAUSE is its pause between attempts,
// and STANDIN_VERSION the version of the jar in JENKINS_AGENT_FILE.
func Agent(args []string) int {
	if record := os.Getenv("STANDIN_RECORD"); record != "" {
		_ = os.WriteFile(record+".args", []byte(strings.Join(args, " ")+"\n"), 0o666)
		_ = os.WriteFile(record+".env", []byte(strings.Join(os.Environ(), "\n")+"\n"), 0o666)
	}
	for hoard := map[int][]byte{}; slices.Contains(args, "-XX:+AlwaysPreTouch"); { // until the kernel kills it
		hoard[len(hoard)] = bytes.Repeat([]byte{1}, 1<<20)
	}
	if slices.Contains(args, "-XX:+ZGenerational") && strings.Contains(os.Args[0], "17") {
		fmt.Fprintln(os.Stderr, "Unrecognized VM option 'ZGenerational'\nError: Could not create the Java Virtual Machine.")
		return 1
	}
	if status, done := archive(args); done {
		return status
	}
	a := agent{options: map[string][]string{}, version: Version}
	if version := os.Getenv("STANDIN_VERSION"); version != "" && slices.Contains(args, os.Getenv("JENKINS_AGENT_FILE")) {
		a.version = version
	}
	if i := slices.Index(args, "hudson.remoting.jnlp.Main"); i >= 0 {
		a.old, args = true, args[i+1:]
	} else {
		args = args[slices.Index(args, "-jar")+2:]
	}
	if complaint := a.parse(args); complaint != "" || a.has("-help") {
		secret := a.get("-secret")
		fmt.Fprintf(os.Stderr, "%s\njava -jar agent.jar [options...]\n -secret HEX_SECRET : Agent connection secret. (default:\n%42s%s\n%42s%s)\n",
			complaint, "", secret[:len(secret)*6/10], "", secret[len(secret)*6/10:])
		return 0
	}
	if a.has("-version") {
		fmt.Println(Version)
		return 0
	}
	return a.run()
}

// archive plays the JVM's part in making a class data archive.
func archive(args []string) (status int, done bool) {
	write := func(option string) {
		for _, arg := range args {
			if path, ok := strings.CutPrefix(arg, option); ok && os.WriteFile(path, []byte("stand-in\n"), 0o644) != nil {
				status = 1
			}
		}
	}
	switch {
	case strings.HasPrefix(args[0], "-XX:DumpLoadedClassList="):
		write("-XX:DumpLoadedClassList=")
		fmt.Println("INFO: Connected")
	case args[0] == "-Xshare:dump":
		write("-XX:SharedArchiveFile=")
	case args[0] != "-Xshare:on":
		return 0, false
	}
	return status, true
}

func (a *agent) has(option string) bool {
	return len(a.options[option]) > 0
}

func (a *agent) get(option string) string {
	return cmp.Or(a.options[option]...)
}

func (a *agent) parse(given []string) (complaint string) {
	var args, positional []string
	for _, arg := range given {
		path, isFile := strings.CutPrefix(arg, "@")
		data, err := os.ReadFile(path)
		switch {
		case !isFile:
			args = append(args, arg)
		case err != nil:
			return "No such file: " + path
		default:
			args = append(args, strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")...)
		}
	}
	flags := strings.Fields("-webSocket -noReconnect -noreconnect -noCertificateCheck -headless -failIfWorkDirIsMissing -noKeepAlive -help -version")
	valued := strings.Fields("-url -secret -name -tunnel -direct -instanceIdentity -protocols -workDir -internalDir -cert -credentials " +
		"-proxyCredentials -webSocketHeader -noReconnectAfter -loggingConfig -jar-cache")
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(flags, arg):
			a.options[arg] = []string{"true"}
		case slices.Contains(valued, arg) && i+1 < len(args) && (!a.old || arg != "-name" && arg != "-noReconnectAfter"):
			i++
			a.options[arg] = append(a.options[arg], args[i])
		case strings.HasPrefix(arg, "-"):
			return fmt.Sprintf("%q is not a valid option", arg)
		default:
			positional = append(positional, arg)
		}
	}
	for _, pair := range [][2]string{{"-webSocket", "-tunnel"}, {"-direct", "-url"}, {"-direct", "-tunnel"}, {"-noReconnect", "-noReconnectAfter"}} {
		if a.has(pair[0]) && a.has(pair[1]) {
			return fmt.Sprintf("option %q cannot be used with the option(s) [%s]", pair[0], pair[1])
		}
	}
	if len(positional) == 2 && !a.has("-secret") {
		a.options["-secret"], a.options["-name"] = positional[:1], positional[1:]
	} else if len(positional) > 0 {
		return fmt.Sprintf("Two arguments required, but got %v", positional)
	}
	return ""
}

func (a *agent) log(message string) {
	if !a.has("-loggingConfig") {
		fmt.Fprintf(os.Stderr, "%s hudson.remoting.Launcher$CuiListener status\nINFO: %s\n", time.Now().Format("Jan 02, 2006 3:04:05 PM"), message)
	}
}

func (a *agent) run() int {
	pause, err := time.ParseDuration(os.Getenv("STANDIN_PAUSE"))
	if err != nil {
		pause = 50 * time.Millisecond
	}
	a.log("Setting up agent: " + a.get("-name"))
	a.log("Using " + a.get("-workDir") + "/remoting as a remoting work directory")
	for {
		channel, failure := a.connect()
		switch {
		case channel != nil:
			a.log("Connected")
			a.serve(channel)
			a.log("Terminated")
			if a.dismissed || a.has("-noReconnect") {
				return 0
			}
		case a.old:
			a.log(strings.Split(failure, "\nINFO: reconnect rejected")[0])
			return 255
		default:
			if a.log(failure + "\n"); a.has("-noReconnect") && !a.has("-webSocket") {
				return 1
			}
		}
		time.Sleep(pause)
	}
}

func (a *agent) serve(channel io.ReadWriteCloser) {
	defer channel.Close()
	for commands := bufio.NewScanner(channel); commands.Scan(); {
		var output []byte
		switch verb, argument, _ := strings.Cut(commands.Text(), " "); verb {
		case "noreconnect":
			a.dismissed = true
			a.log("Disabled agent engine reconnects.")
		case "classerror":
			a.log("LinkageError while performing UserRequest\njava.lang.UnsupportedClassVersionError: hudson/slaves/SlaveComputer$SlaveVersion has been compiled " +
				"by a more recent version of the Java Runtime (class file version 65.0), this version of the Java Runtime only recognizes class file versions up to 61.0\n")
		case "dial":
			if conn, err := net.Dial("tcp", argument); err == nil {
				a.plugin = append(a.plugin, conn)
			}
		case "ooms": // as oom, and other threads go on to log the same error
			go func() {
				for range time.Tick(time.Second) {
					a.log("Unexpected error\njava.lang.OutOfMemoryError: unable to create native thread\n")
				}
			}()
			fallthrough
		case "oom": // the thread that reads the channel dies, and the JVM lives on
			if verb == "oom" {
				a.log("Unexpected error\njava.lang.OutOfMemoryError: Java heap space\n")
			}
			_, _ = fmt.Fprintln(channel, `""`)
			time.Sleep(time.Hour)
		case "sh":
			script, _ := strconv.Unquote(argument)
			output, _ = exec.Command("sh", "-c", script).CombinedOutput() // a test judges the output
		}
		_, _ = fmt.Fprintf(channel, "%q\n", output)
	}
}
