package kube

import (
	"encoding/base64"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func FuzzClaims(f *testing.F) {
	f.Add(`{"kubernetes.io":{"pod":7}}`, "agent-1")
	f.Add("a.b.c", `"`)
	f.Fuzz(func(t *testing.T, payload, name string) {
		token := func(payload string) string {
			return "e30." + base64.URLEncoding.EncodeToString([]byte(payload)) + ".c2ln"
		}
		pod := func(token string) Pod {
			named, _ := claims(token)
			return named
		}
		if got := pod(token(payload)); !json.Valid([]byte(payload)) && got != (Pod{}) || pod(payload+"...") != (Pod{}) {
			t.Fatalf("%q names %v", payload, got)
		}
		quoted, _ := json.Marshal(name)
		got := pod(token(`{"new":[1],"kubernetes.io":{"namespace":"ci","node":{"name":"n"},"pod":{"uid":"u","name":` + string(quoted) + `}}}`))
		if utf8.ValidString(name) && got != (Pod{Name: name, Namespace: "ci", UID: "u"}) {
			t.Fatalf("%q is read as %+v", name, got)
		}
	})
}
