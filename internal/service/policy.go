package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/retry"
	"github.com/whoasked/whoasked/schema"
)

const (
	pollFiles = 500 * time.Millisecond
	// renotePolicy keeps the policy in force from ever expiring out of the store.
	renotePolicy = 24 * time.Hour
)

func (s *Service) loadKeysAndPolicy() (err error) {
	settings := s.options.Config
	path := s.options.Dir.Keyring(settings)
	_, streamsErr := os.Stat(s.options.Dir.Streams())
	if s.keys, err = keyring.Load(path); errors.Is(err, fs.ErrNotExist) && streamsErr == nil {
		return fmt.Errorf("the keyring %s is missing, and the streams cannot be read without it; restore it from a backup", path)
	} else if errors.Is(err, fs.ErrNotExist) {
		s.keys, err = keyring.Create(path)
	}
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(s.options.Dir.PublicKeys(), s.keys.PublicPEM(), 0o644); err != nil {
		return err
	}
	rules, err := policy.Load(settings, s.keys)
	s.policy.Store(rules)
	s.noteFilled(settings)
	return err
}

// watchPolicy reloads the configuration and the rules when their files change. A broken set leaves the old one in force.
func (s *Service) watchPolicy(ctx context.Context) {
	var loaded, before [sha256.Size]byte
	for noted := time.Now(); retry.Next(ctx, pollFiles); {
		// Two looks must agree, so that a file is not read half written.
		now, by := s.policyFiles()
		changed := now == before && now != loaded && s.reload()
		if now == before {
			loaded = now
		}
		if before = now; !changed && time.Since(noted) < renotePolicy {
			continue
		}
		if !changed {
			by = "renewal"
		}
		s.recordPolicy(ctx, by)
		noted = time.Now()
	}
}

// recordPolicy tries until it succeeds, or the context ends.
func (s *Service) recordPolicy(ctx context.Context, by string) {
	for err := s.notePolicy(ctx, by); err != nil && retry.Next(ctx, time.Second); err = s.notePolicy(ctx, by) {
		s.options.Log.Warn("the policy is not yet in the audit log", "error", err)
	}
}

func (s *Service) noteFilled(settings *config.Config) {
	for _, name := range s.watchedFiles(settings) {
		s.filled[name] = s.filled[name] || !isBlank(name)
	}
}

// isBlank is true of a file with nothing but comments.
func isBlank(name string) bool {
	data, err := config.ReadText(name)
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line != "---" && line[0] != '#' {
			return false
		}
	}
	return err == nil
}

// reload reports whether another policy is now in force. A file that was filled and is now blank is
// taken for broken, since editors and failed copies leave one so, and the defaults may be weaker.
func (s *Service) reload() bool {
	if s.options.ConfigFile == "" {
		return false
	}
	settings, err := config.Load(s.options.ConfigFile)
	var next *policy.Policy
	if err == nil {
		next, err = policy.Load(s.reviewable(settings), s.keys)
		for _, name := range s.watchedFiles(settings) {
			if s.filled[name] && isBlank(name) {
				err = fmt.Errorf("%s has become empty; if that is meant, restart the service", name)
			}
		}
	}
	var changed bool
	if err == nil {
		changed, err = s.swapFiles(next)
	}
	s.metrics.Reloaded(err == nil)
	if err != nil {
		message, _ := s.policy.Load().Redactor.Text(err.Error(), nil)
		s.options.Log.Error("the changed configuration or rules are broken; the old ones stay in force", "error", message)
		return false
	}
	s.noteFilled(settings)
	if keys := s.options.Config.NeedRestart(settings); len(keys) > 0 {
		s.options.Log.Warn("some changed settings take effect only after a restart", "settings", keys)
	}
	if changed {
		s.options.Log.Info("reloaded the configuration and rules", "policy", s.policy.Load().Digest)
	}
	return changed
}

func (s *Service) watchedFiles(settings *config.Config) []string {
	names := []string{s.options.ConfigFile, settings.Redaction.LiteralsFile}
	for _, path := range settings.Rules {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			names = append(names, filepath.Join(path, entry.Name()))
		}
		names = append(names, path)
	}
	return names
}

// policyFiles sums up the watched files, and names the last to change with its owner.
func (s *Service) policyFiles() (sum [sha256.Size]byte, by string) {
	var state []byte
	var newest fs.FileInfo
	for _, name := range s.watchedFiles(s.policy.Load().Config) {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			state = fmt.Appendln(state, name, info.Size(), info.ModTime().UnixNano())
			if newest == nil || info.ModTime().After(newest.ModTime()) {
				newest = info
			}
		}
	}
	if newest != nil {
		by = "file " + newest.Name() + ", owned by " + owner(newest)
	}
	return sha256.Sum256(state), by
}

func owner(file fs.FileInfo) string {
	id := strconv.Itoa(int(file.Sys().(*syscall.Stat_t).Uid))
	if account, err := user.LookupId(id); err == nil {
		return account.Username
	}
	return "user " + id
}

func (s *Service) notePolicy(ctx context.Context, by string) error {
	current := s.policy.Load()
	note := &record.Record{Event: schema.Event{Type: record.PolicyChange, By: by, Text: current.Document}, Digest: current.Digest}
	if _, err := s.pipe.Command(ctx, 0, gate.Command{Note: note}); err != nil {
		return fmt.Errorf("recording the policy: %w", err)
	}
	return nil
}
