package kube

import (
	"errors"
	"net/http"
	"time"
)

// ErrGone means that the pod has been deleted already, or has been replaced by
// another of the same name.
var ErrGone = errors.New("it is gone already")

// failure is an error with what else is known of it.
type failure struct {
	error
	hint string
	// code is the HTTP status, or 0 if there was no answer.
	code int
	// fromAPIServer is set if the answer is a Status object. Anything else may be a proxy's.
	fromAPIServer bool
	retryAfter    time.Duration
}

func detailsOf(err error) failure {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	return failure{error: err}
}

func withHint(err error, hint string) error {
	f := detailsOf(err)
	f.hint = hint
	return f
}

// statusOf returns the code of the Status object behind an error, or 0 if there is none.
func statusOf(err error) int {
	if f := detailsOf(err); f.fromAPIServer {
		return f.code
	}
	return 0
}

// Hint returns the fix for an error of this package, if it has one.
func Hint(err error) string {
	return detailsOf(err).hint
}

// RetryAfter returns the pause that an error's answer has asked for, or 0.
func RetryAfter(err error) time.Duration {
	return detailsOf(err).retryAfter
}

// Transient reports whether another attempt may succeed.
func Transient(err error) bool {
	if errors.Is(err, ErrGone) || Hint(err) != "" {
		return false
	}
	switch code := detailsOf(err).code; code {
	case 0, http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusConflict:
		return true
	case http.StatusNotFound: // it is a proxy's
		return true
	default:
		return code >= http.StatusInternalServerError
	}
}
