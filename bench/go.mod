module github.com/whoasked/whoasked/bench

go 1.26.0

require github.com/whoasked/whoasked v0.0.0

replace github.com/whoasked/whoasked => ../
