// Command jnlp-webhook runs the chart's injection policy on clusters that have no MutatingAdmissionPolicy API.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/policy"
	"github.com/jnlp-launcher/jnlp-launcher/webhook/server"
)

var (
	address    = flag.String("listen", ":8443", "the address to serve HTTPS on")
	policyFile = flag.String("policy", "/etc/jnlp-webhook/policy/policy.yaml", "the MutatingAdmissionPolicy to run")
	tlsDir     = flag.String("tls-dir", "/etc/jnlp-webhook/tls", "the directory that holds tls.crt and tls.key")
	delay      = flag.Duration("shutdown-delay", 5*time.Second, "how long to go on serving after SIGTERM")

	namespace     = flag.String("namespace", "", "the webhook's namespace")
	name          = flag.String("name", "", "the name of its Service, and of the ConfigMap whose changes replace -policy")
	configuration = flag.String("configuration", "",
		"in place of -tls-dir, make a certificate and add it to this MutatingWebhookConfiguration")
)

// requestTimeout is longer than the API server waits for an answer.
const requestTimeout = 10 * time.Second

func main() {
	flag.Parse()
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	if err := run(log); err != nil {
		log.Error("jnlp-webhook has failed", "error", err)
		os.Exit(1)
	}
}

func run(log *slog.Logger) error {
	manifest, err := os.ReadFile(*policyFile)
	if err != nil {
		return err
	}
	compiled, err := policy.Compile(manifest)
	if err != nil {
		return fmt.Errorf("%s: %w", *policyFile, err)
	}
	handler := server.New(compiled, log)

	// These go on after SIGTERM, as the serving does.
	following, stopFollowing := context.WithCancel(context.Background())
	defer stopFollowing()
	if *name != "" {
		log.Info("asking the API server for the policy", "namespace", *namespace, "configMap", *name)
		if err := followPolicy(following, handler, string(manifest), log); err != nil {
			return err
		}
	}
	certificate, err := certificateSource(following, handler, log)
	if err != nil {
		return err
	}

	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		return err
	}

	https := &http.Server{
		Handler:     handler,
		TLSConfig:   &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate},
		ReadTimeout: requestTimeout,
		IdleTimeout: 2 * time.Minute,
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		failed <- https.ServeTLS(listener, "", "")
	}()
	log.Info("serving", "address", listener.Addr().String())

	select {
	case err := <-failed:
		return err
	case <-terminated.Done():
	}
	// The API server learns only after a moment that this pod has left the Service.
	log.Info("shutting down", "delay", delay.String())
	time.Sleep(*delay)
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return https.Shutdown(ctx)
}

type getCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)

func certificateSource(ctx context.Context, s *server.Server, log *slog.Logger) (getCertificate, error) {
	if *configuration == "" {
		_, err := readCertificate(nil)
		return readCertificate, err
	}
	certificate, err := makeCertificate(ctx, s, log)
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate, nil }, err
}

// readCertificate reads the files for each new connection, so that a renewed certificate is picked up.
// The API server keeps its connections open, so this happens rarely.
func readCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(filepath.Join(*tlsDir, "tls.crt"), filepath.Join(*tlsDir, "tls.key"))
	return &certificate, err
}
