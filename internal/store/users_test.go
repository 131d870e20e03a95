package store

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const moreUsers = `<auditor><password/><profile>auditor</profile><grants><query>GRANT SELECT ON *.*</query></grants></auditor>
<keeper><password/><profile>default</profile><grants>
  <query>GRANT SELECT, INSERT, CREATE TABLE, ALTER TABLE, CREATE DATABASE ON kept.*</query>
  <query>GRANT TABLE ENGINE ON MergeTree</query>
  <query>GRANT SELECT, INSERT ON undeletable.*</query>
</grants></keeper>`

// addUsers gives the server users with fewer rights, whom it reads when it starts again.
func addUsers(dir string) error {
	file := filepath.Join(dir, "users.xml")
	users, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	more := strings.NewReplacer("<users>", "<users>"+moreUsers, "<profiles>", "<profiles><auditor><readonly>1</readonly></auditor>")
	if err := os.WriteFile(file, []byte(more.Replace(string(users))), 0o600); err != nil {
		return err
	}
	s, err := Open(Options{DSN: server.DSN()})
	if err != nil {
		return err
	}
	defer s.Close()
	pid := server.PID()
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return err
	}
	for server.PID() == pid || s.Ping(context.Background()) != nil {
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}

func as(user, dsn string) string {
	address, _ := url.Parse(dsn)
	address.User = url.User(user)
	return address.String()
}
