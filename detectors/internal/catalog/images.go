package catalog

import (
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// images adds the hosts of embedded images whose URL carries data: showing the message sends it there.
func (b *builder) images(payload string) {
	for _, opening := range [...]string{"![", "<img"} {
		_, rest, found := strings.Cut(payload, opening)
		for found {
			var image string
			image, rest, found = strings.Cut(rest, opening)
			if opening == "![" && !strings.Contains(image, "](") {
				image = image[strings.Index(image, "]:")+1:]
			} else {
				image, _, _ = strings.Cut(image[strings.Index(image, "](")+1:], "\n")
			}
			addresses := target.Scan(nil, image)
			if len(addresses) > 0 && addresses[0].IsWeb() && (strings.Contains(addresses[0].Value, "?") || addresses[0].CarriesData()) {
				b.may(record.Outward, act.Send)
				b.add(addresses[0].Target)
			}
		}
	}
}
