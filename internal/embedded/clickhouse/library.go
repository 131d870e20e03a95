package clickhouse

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/gzip"
	"github.com/schollz/progressbar/v3"
)

const (
	archiveVariable = "WHOASKED_CLICKHOUSE_ARCHIVE"
	cacheVariable   = "WHOASKED_CACHE"
	version         = "26.7.3-stable.1"
	libraryName     = "libchdb.so"
)

// build is one of the npm packages in which ClickHouse's makers publish the engine.
type build struct {
	name string
	// sha512 is empty on the untested platforms, where only npm checks the download.
	sha512 string
}

var builds = map[string]build{
	"linux/amd64":  {"lib-linux-x64-gnu", "XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="},
	"linux/arm64":  {name: "lib-linux-arm64-gnu"},
	"darwin/arm64": {name: "lib-darwin-arm64"},
	"darwin/amd64": {name: "lib-darwin-x64"},
}

func (b build) spec() string { return "@chdb/" + b.name + "@" + version }

// library returns the path of the engine, which it installs in the cache on first use.
func library(ctx context.Context, log *slog.Logger, progress io.Writer) (string, error) {
	b, ok := builds[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok {
		return "", fmt.Errorf("there is no build for %s/%s; set clickhouse.dsn to a server", runtime.GOOS, runtime.GOARCH)
	}
	cache := os.Getenv(cacheVariable)
	if cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set %s to a folder", err, cacheVariable)
		}
		cache = filepath.Join(base, "whoasked")
	}
	dir, err := filepath.Abs(filepath.Join(cache, "chdb-"+b.name+"-"+version))
	if err != nil {
		return "", err
	}
	target := filepath.Join(dir, libraryName)
	if _, err := os.Stat(target); err == nil {
		return target, nil
	}
	return target, b.install(ctx, target, log, cmp.Or(progress, io.Discard))
}

func (b build) install(ctx context.Context, target string, log *slog.Logger, progress io.Writer) error {
	dir := filepath.Dir(target)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "install.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(target); err == nil {
		return nil // another process was first
	}
	work := filepath.Join(dir, "partial")
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(work)

	if b.sha512 == "" {
		log.Warn("embedded ClickHouse is untested on this platform, and its digest is not pinned")
	}
	archive := os.Getenv(archiveVariable)
	if archive == "" {
		var err error
		if archive, err = b.download(ctx, work, log, progress); err != nil {
			return err
		}
	}
	log.Info("unpacking ClickHouse, once", "size", "566 MB", "into", dir)
	unpacked := filepath.Join(work, libraryName)
	if err := b.unpack(ctx, archive, unpacked, progress); err != nil {
		return fmt.Errorf("unpacking %s: %w", archive, err)
	}
	return os.Rename(unpacked, target)
}

// download uses npm, which knows the user's registry and proxy.
func (b build) download(ctx context.Context, dir string, log *slog.Logger, progress io.Writer) (string, error) {
	instead := fmt.Sprintf("set %s to a copy of the archive that `npm pack %s` writes, or set clickhouse.dsn to a server", archiveVariable, b.spec())
	npm, err := exec.LookPath("npm")
	if err != nil {
		return "", errors.New("npm is needed once, to download ClickHouse, and was not found: install npm, or " + instead)
	}
	log.Info("downloading ClickHouse with npm, once", "package", b.spec(), "size", "178 MB")
	spinner := progressbar.NewOptions(-1, progressbar.OptionSetWriter(progress), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetDescription("Downloading ClickHouse (178 MB, once)"), progressbar.OptionSetRenderBlankState(true))
	defer spinner.Close()

	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, npm, "pack", "--ignore-scripts", "--loglevel=error", b.spec())
	command.Dir, command.Stderr, command.WaitDelay = dir, &complaints, time.Second
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("npm could not download ClickHouse (%w): try again, or %s\n%s", err, instead, bytes.TrimSpace(complaints.Bytes()))
	}
	return filepath.Join(dir, "chdb-"+b.name+"-"+version+".tgz"), nil
}

func (b build) unpack(ctx context.Context, archive, target string, progress io.Writer) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	hash := sha512.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	if b.sha512 != "" && base64.StdEncoding.EncodeToString(hash.Sum(nil)) != b.sha512 {
		return fmt.Errorf("its SHA-512 is not that of %s: it is damaged, or another file", b.spec())
	}
	bar := progressbar.NewOptions64(size, progressbar.OptionSetWriter(progress), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetDescription("Unpacking ClickHouse"), progressbar.OptionThrottle(100*time.Millisecond))
	defer bar.Close()
	unzipped, err := gzip.NewReader(io.TeeReader(io.NewSectionReader(file, 0, size), bar))
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return fmt.Errorf("looking for %s: %w", libraryName, err)
		}
		if slices.Contains([]string{libraryName, "libchdb.dylib"}, path.Base(header.Name)) {
			return writeSynced(target, files)
		}
	}
}

func writeSynced(name string, from io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Sync(), file.Close())
}
