package boards

import (
	"maps"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/whoasked/whoasked/internal/record"
)

// colours has the colour of each word that a field can hold. Every panel takes them from here.
var colours = map[string]map[string]string{
	"fate": {
		string(record.Ran): "green", string(record.Approved): "blue", string(record.Waiting): "yellow",
		string(record.Stopped): "orange", string(record.WouldStop): "purple",
		string(record.RanUnchecked): "light-red", string(record.RanAnyway): "red",
	},
	"outcome": {
		"confirmed": "green", "approved": "blue", "pending": "yellow", "denied": "orange", "expired": "purple",
		"revoked": "dark-orange", "used": "dark-purple", "unused": "dark-blue", "changed": "red",
	},
	"severity": {"info": "blue", "low": "green", "medium": "yellow", "high": "orange", "critical": "red"},
	"asked_by": {"user": "green", "nobody": "yellow", "source": "red"},
	"guard":    {"none": "red", "detectors": "orange", "grants": "green", "approval": "green", "ceiling": "green"},
	"state":    {"silent": "red", "token expired": "red", "hooks removed": "red", "never seen": "yellow", "seen": "green"},
}

func wordsOf(field string) []string { return slices.Sorted(maps.Keys(colours[field])) }

type property = dashboard.DynamicConfigValue

// mapped gives a field's values a colour, and perhaps a text.
func mapped(results map[string]dashboard.ValueMappingResult) []dashboard.ValueMapping {
	return []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: results}}}
}

// unlessZero colours a number once it is not zero.
func unlessZero(colour string) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps([]dashboard.Threshold{{Color: "text"}, {Value: new(1.0), Color: colour}})
}
