// Package waits finds out whether the dependencies in LAUNCHER_WAIT_FOR are up.
package waits

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	tryTimeout = 5 * time.Second
	pause      = 100 * time.Millisecond
)

var errNoAnswer = errors.New("no answer yet")

// Waiter tries dependencies.
type Waiter struct {
	Dependencies config.Dependencies
	Env          config.Env
	// Certificates returns those that are trusted as well as the system's, in DER.
	// It is asked at each try, since another dependency may be what writes their file.
	Certificates func() [][]byte
	// Store shows the daemons that the pod's sidecars run.
	Store *state.Store
}

// Once tries each dependency once, and returns a cause that names those that are not up.
func (w Waiter) Once(ctx context.Context) cause.Cause {
	errs := make([]error, len(w.Dependencies))
	var tries sync.WaitGroup
	for i, d := range w.Dependencies {
		tries.Go(func() { errs[i] = w.try(ctx, d) })
	}
	tries.Wait()
	return w.explain(errs)
}

// Wait tries all side by side, and reports whether each has been up before ctx
// ended. It tells pending whenever the cause of the wait changes.
func (w Waiter) Wait(ctx context.Context, pending func(cause.Cause)) bool {
	errs := make([]error, len(w.Dependencies))
	for i := range errs {
		errs[i] = errNoAnswer
	}
	var mu sync.Mutex
	var told cause.Cause
	note := func(i int, err error) {
		mu.Lock()
		defer mu.Unlock()
		errs[i] = err
		if c := w.explain(errs); c.Failed() && c != told && ctx.Err() == nil {
			told = c
			pending(c)
		}
	}
	var waits sync.WaitGroup
	for i, d := range w.Dependencies {
		waits.Go(func() {
			note(i, errNoAnswer)
			for {
				err := w.try(ctx, d)
				note(i, err)
				if err == nil || !retry.Sleep(ctx, pause) {
					return
				}
			}
		})
	}
	waits.Wait()
	return ctx.Err() == nil
}

func (w Waiter) explain(errs []error) cause.Cause {
	var missing []string
	hint := "see the log of the container that provides it, correct LAUNCHER_WAIT_FOR, or raise LAUNCHER_START_TIMEOUT"
	for i, err := range errs {
		if err == nil {
			continue
		}
		missing = append(missing, fmt.Sprintf("%s is not ready: %s", w.Dependencies[i].Name, text.Excerpt(err.Error())))
		if errors.Is(err, kind.ErrNoDaemon) {
			hint = "set DOCKER_HOST, or run the daemon under jnlp-launcher sidecar; " +
				"if it is slow, raise LAUNCHER_START_TIMEOUT"
		}
	}
	if len(missing) == 0 {
		return cause.Cause{}
	}
	return cause.Cause{Reason: cause.DependencyNotReady, Message: strings.Join(missing, "; "), Hint: hint}
}

func (w Waiter) try(ctx context.Context, d config.Dependency) (err error) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	switch d.Kind {
	case config.Docker:
		return w.docker(ctx)
	case config.Path:
		_, err = os.Stat(d.Target)
		return files.WithoutPath(err)
	case config.TCP:
		var conn net.Conn
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", d.Target)
		if err == nil {
			_ = conn.Close()
		}
	case config.HTTP:
		err = w.get(ctx, d.Target)
	}
	return withoutAddresses(err)
}

// withoutAddresses drops the parts of an error that repeat the entry, or that differ from one try to the next.
func withoutAddresses(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("cannot resolve " + dns.Name)
	} else if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

// docker takes a sidecar's word only if this container has no daemon of its own to ask.
func (w Waiter) docker(ctx context.Context) error {
	err := kind.Ping(ctx, w.Env)
	if errors.Is(err, kind.ErrNoDaemon) {
		for _, p := range w.Store.Peers() {
			if p.Working() && p.DockerReady {
				return nil
			}
		}
	}
	return err
}

// get uses no proxy, and follows no redirect: a login page would answer 200.
func (w Waiter) get(ctx context.Context, target string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}
	if request.URL.Scheme == "https" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return err
		}
		for _, der := range w.Certificates() {
			if cert, err := x509.ParseCertificate(der); err == nil {
				roots.AddCert(cert)
			}
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	client := http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	answer, err := client.Do(request)
	if err != nil {
		return err
	}
	_ = answer.Body.Close()
	if answer.StatusCode/100 != 2 {
		return fmt.Errorf("it answers %d", answer.StatusCode)
	}
	return nil
}
