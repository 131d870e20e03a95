package clickhouse

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
)

const (
	user     = "whoasked"
	database = "whoasked"
)

// No log table is configured, so none exists. At its default period the memory worker is half of an idle engine's work.
const configXML = `<clickhouse>
  <users_config>%s</users_config>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>%d</tcp_port>
  <timezone>UTC</timezone>
  <mark_cache_size>134217728</mark_cache_size>
  <index_mark_cache_size>67108864</index_mark_cache_size>
  <memory_worker_period_ms>2000</memory_worker_period_ms>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
</clickhouse>
`

// The start-up query logs in as default, which may do nothing but listen.
const usersXML = `<clickhouse>
  <profiles><default><log_queries>0</log_queries></default></profiles>
  <quotas><default/></quotas>
  <users>
    <default>
      <password></password>
      <networks><ip>127.0.0.1</ip><ip>::1</ip></networks>
      <profile>default</profile><quota>default</quota>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
    </default>
    <` + user + `>
      <password_sha256_hex>%x</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile><quota>default</quota>
    </` + user + `>
  </users>
</clickhouse>
`

func writeConfig(dir string, port int, password string) error {
	users := filepath.Join(dir, "users.xml")
	return errors.Join(
		os.WriteFile(users, fmt.Appendf(nil, usersXML, sha256.Sum256([]byte(password))), 0o600),
		os.WriteFile(filepath.Join(dir, "config.xml"), fmt.Appendf(nil, configXML, html.EscapeString(users), port), 0o600),
	)
}

// freePort picks below the range of ephemeral ports, so that no outgoing
// connection takes the port while the child restarts.
func freePort() (port int, err error) {
	for range 100 {
		port = 12000 + rand.IntN(20000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", address(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}

func address(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
