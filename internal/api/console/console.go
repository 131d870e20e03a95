// Package console serves the pages on which people approve calls and investigate
// incidents. They are static files that use the same API as any other client.
package console

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed web
var files embed.FS

// The pages show hostile text, so the browser is told to run and load nothing but
// these files, and to refuse HTML made from strings. A token travels in a header,
// never in a cookie, so no other site can make a request with it.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Cache-Control":                "no-cache",
}

// Mount adds /console/, and makes / lead there.
func Mount(mux *http.ServeMux) {
	web, _ := fs.Sub(files, "web") // fails only on a malformed name
	pages := http.StripPrefix("/console", http.FileServerFS(web))
	mux.Handle("GET /{$}", http.RedirectHandler("/console/", http.StatusFound))
	mux.HandleFunc("GET /console/", func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		pages.ServeHTTP(w, r)
	})
}
