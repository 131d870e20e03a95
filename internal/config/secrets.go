package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
)

// Secret reads a value from the file or, without one, the environment variable.
// With neither it is empty.
func Secret(file, variable string) (string, error) {
	if file != "" {
		data, err := ReadText(file)
		if err != nil {
			return "", fmt.Errorf("reading a secret: %w", err)
		}
		return strings.TrimSpace(string(data)), nil
	}
	value := os.Getenv(variable)
	if variable != "" && value == "" {
		return "", fmt.Errorf("the environment variable %s is not set", variable)
	}
	return value, nil
}

// ServerTLS is the certificate for HTTP and the embedded NATS.
type ServerTLS struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// Load returns nil when no certificate is set.
func (t ServerTLS) Load() (*tls.Config, error) {
	return ClientTLS{CertFile: t.CertFile, KeyFile: t.KeyFile}.Load()
}

// ClientTLS is how to trust, and be known to, an external server.
type ClientTLS struct {
	CAFile   string `yaml:"ca_file"`
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// Load returns nil when nothing is set.
func (t ClientTLS) Load() (*tls.Config, error) {
	if t == (ClientTLS{}) {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		authorities, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading ca_file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no PEM certificate", t.CAFile)
		}
	}
	if t.CertFile != "" || t.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
