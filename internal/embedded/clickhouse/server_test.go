package clickhouse

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"
)

func TestMain(m *testing.M) {
	RunChildIfAsked()
	if dir := os.Getenv("TEST_PARENT_DIR"); dir != "" {
		server, err := Start(context.Background(), Options{Dir: dir})
		if err != nil {
			panic(err)
		}
		fmt.Println(server.DSN())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, dir string) *Server {
	server, err := Start(t.Context(), Options{Dir: dir})
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

func connect(t *testing.T, dsn string) driver.Conn {
	options, err := driver.ParseDSN(dsn)
	must(t, err)
	conn, err := driver.Open(options)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func storeRows(t *testing.T, conn driver.Conn) {
	must(t, conn.Exec(t.Context(), "CREATE TABLE t ENGINE MergeTree ORDER BY number AS SELECT number FROM numbers(7)"))
}

func awaitRows(t *testing.T, conn driver.Conn) {
	var count uint64
	var err error
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if err = conn.QueryRow(t.Context(), "SELECT count() FROM t").Scan(&count); err == nil {
			break
		}
	}
	if count != 7 {
		t.Fatalf("%d rows: %v", count, err)
	}
}

func TestKilledChildComesBackWithItsData(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a <folder> & more")
	server := start(t, dir)
	conn, first := connect(t, server.DSN()), server.PID()
	storeRows(t, conn)
	process, _ := os.FindProcess(first)
	must(t, process.Kill())
	awaitRows(t, conn)
	if server.PID() == first {
		t.Error("the child is the same")
	}
	if _, err := Start(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second server on the folder: %v", err)
	}
}

func TestRestartRightAfterTheParentIsKilled(t *testing.T) {
	dir := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env, parent.Stderr = append(os.Environ(), "TEST_PARENT_DIR="+dir), os.Stderr
	_, _ = parent.StdinPipe()
	output, _ := parent.StdoutPipe()
	must(t, parent.Start())
	dsn, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	dsn = strings.TrimSpace(dsn)
	storeRows(t, connect(t, dsn))
	must(t, parent.Process.Kill())
	_ = parent.Wait()

	awaitRows(t, connect(t, start(t, dir).DSN()))
	old, _ := url.Parse(dsn)
	if conn, err := net.Dial("tcp", old.Host); err == nil {
		conn.Close()
		t.Error("the first child still listens")
	}
}

func TestNothingLeaks(t *testing.T) {
	dir := t.TempDir()
	server := start(t, dir)
	conn := connect(t, server.DSN())
	storeRows(t, conn)
	var logs uint64
	must(t, conn.Exec(t.Context(), "SYSTEM FLUSH LOGS"))
	must(t, conn.QueryRow(t.Context(), "SELECT count() FROM system.tables WHERE name LIKE 'query%log'").Scan(&logs))
	if logs != 0 {
		t.Error("there is a query log")
	}
	process := fmt.Sprintf("/proc/%d/", server.PID())
	for _, name := range []string{process + "cmdline", process + "environ", dir + "/config.xml", dir + "/users.xml"} {
		if data, _ := os.ReadFile(name); strings.Contains(string(data), server.password) {
			t.Errorf("the password is in %s", name)
		}
	}
	err := connect(t, "clickhouse://default@"+address(server.port)).Exec(t.Context(), "SELECT * FROM whoasked.t")
	if err == nil || !strings.Contains(err.Error(), "privileges") {
		t.Errorf("reading without a password: %v", err)
	}
}

func TestInstallErrorsSayWhatToDo(t *testing.T) {
	wrong := filepath.Join(t.TempDir(), "wrong.tgz")
	must(t, os.WriteFile(wrong, []byte("something else"), 0o600))
	t.Setenv(cacheVariable, t.TempDir())
	t.Setenv("PATH", t.TempDir())
	for archive, want := range map[string]string{"": "install npm, or set " + archiveVariable, wrong: "unpacking " + wrong} {
		t.Setenv(archiveVariable, archive)
		if _, err := Start(t.Context(), Options{Dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The engine ends on any failed login, and nothing in its configuration changes that.
func TestAWrongPasswordCostsOnlyARestart(t *testing.T) {
	server := start(t, t.TempDir())
	conn := connect(t, server.DSN())
	storeRows(t, conn)
	if connect(t, "clickhouse://"+user+":wrong@"+address(server.port)).Ping(t.Context()) == nil {
		t.Fatal("it was let in")
	}
	awaitRows(t, conn)
}
