package config

// Receiver is one destination for alerts.
type Receiver struct {
	Type       string `yaml:"type"`
	URL        string `yaml:"url"`
	SecretFile string `yaml:"secret_file"`
	SecretEnv  string `yaml:"secret_env"`
}
