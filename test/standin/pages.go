package standin

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

func (c *Controller) page(w http.ResponseWriter, r *http.Request) {
	r.Header.Del(c.get("strip"))
	c.record(fmt.Sprintf("%s %s agent=%s name=%s secret=%t upgrade=%t cookie=%s", r.Method, r.URL.Path,
		r.UserAgent(), r.Header.Get("Node-Name"), r.Header.Get("Secret-Key") != "", r.Header.Get("Upgrade") != "", r.Header.Get("Cookie")))
	path, below := strings.CutPrefix(r.URL.Path, c.get("prefix"))
	key := map[string]string{"/tcpSlaveAgentListener/": "discovery", "/login": "login", "/wsagents/": "ws", "/jnlpJars/agent.jar": "jar"}[path]
	status := cmp.Or(c.get(key), c.get("status"))
	user, password, _ := r.BasicAuth()
	switch {
	case c.get("raw") != "":
		c.raw(w)
	case strings.HasPrefix(r.URL.Path, "/sso"):
		_, _ = io.WriteString(w, "<html>Sign in</html>")
	case !below || key == "":
		http.NotFound(w, r)
	case c.get("credentials") != "" && c.get("credentials") != user+":"+password:
		w.WriteHeader(http.StatusUnauthorized)
	case status == "hang":
		<-r.Context().Done()
	case status != "200":
		code, _ := strconv.Atoi(status)
		w.Header().Set("Location", c.get("location"))
		w.WriteHeader(code)
	case key == "discovery":
		c.discovery(w, r)
	case key == "jar" && c.get("jarfile") == "":
		_, _ = w.Write(Jar(Version))
	case key == "jar":
		http.ServeFile(w, r, c.get("jarfile"))
	case key == "ws":
		c.upgrade(w, r)
	}
}

func (c *Controller) raw(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	raw, flood := strings.CutSuffix(c.get("raw"), "flood")
	for _, err = io.WriteString(conn, unescape(raw)); flood && err == nil; {
		_, err = io.WriteString(conn, strings.Repeat("x", 64<<10))
	}
}

func (c *Controller) discovery(w http.ResponseWriter, r *http.Request) {
	if c.get("tcp") == "-1" {
		http.NotFound(w, r)
		return
	}
	for name, value := range map[string]string{
		"X-Jenkins-JNLP-Port": cmp.Or(c.get("advport"), c.get("tcp")), "X-Jenkins-JNLP-Host": c.get("advhost"), "X-Instance-Identity": Identity,
		"X-Jenkins-Agent-Protocols": c.get("protocols"), "X-Remoting-Minimum-Version": c.get("min"),
	} {
		if value != "" && value != "none" && name != c.get("strip") {
			w.Header().Set(name, value)
		}
	}
}

// upgrade checks in the order of Jenkins: headers, name, secret, and only then the upgrade.
func (c *Controller) upgrade(w http.ResponseWriter, r *http.Request) {
	name, secret := r.Header.Get("Node-Name"), r.Header.Get("Secret-Key")
	switch refusal := c.refusal(name, secret); {
	case name == "" || secret == "" || r.Header.Get("X-Remoting-Capability") == "":
		http.Error(w, "This endpoint is only for use from agent.jar in WebSocket mode", http.StatusBadRequest)
	case strings.HasPrefix(refusal, "Unknown"):
		http.Error(w, "no such agent", http.StatusBadRequest)
	case strings.HasPrefix(refusal, "Authorization"):
		w.WriteHeader(http.StatusForbidden)
	case refusal != "":
		http.Error(w, refusal, http.StatusBadRequest)
	case r.Header.Get("Upgrade") != "websocket":
		http.Error(w, "only WS connections accepted here", http.StatusBadRequest)
	default:
		if conn, in, err := http.NewResponseController(w).Hijack(); err == nil {
			defer c.track(conn, false)
			defer conn.Close()
			c.serveChannel(name, conn, in.Reader, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
		}
	}
}
