package screen

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// widePad fills the second column of a wide character, since vt10x gives every rune one cell.
const widePad = '\uFFFF'

// Width returns the columns that r takes. The locale has no say, as in tmux.
func Width(r rune) int {
	if r >= ' ' && r <= '~' {
		return 1
	}
	if r == widePad || unicode.IsControl(r) {
		return 0
	}
	narrow := runewidth.Condition{StrictEmojiNeutral: true}
	return narrow.RuneWidth(r)
}

// adapt rewrites a capture as the text and colours that vt10x reads correctly, and returns each row's width.
// No other sequence gets through, because vt10x panics on some.
func adapt(ansi string, cols, rows int) (stream []byte, widths []int) {
	if rows == 0 {
		return nil, nil
	}
	stream, widths = make([]byte, 0, len(ansi)+2*rows), make([]int, 1, rows)
	for ansi != "" {
		r, size := utf8.DecodeRuneInString(ansi)
		ansi = ansi[size:]
		x := &widths[len(widths)-1]
		switch r {
		case '\x1b':
			stream, ansi = adaptEscape(stream, ansi)
		case '\n':
			if len(widths) == rows {
				return stream, widths
			}
			stream, widths = append(stream, '\r', '\n'), append(widths, 0)
		case '\t':
			for stop := min(*x/8*8+8, cols); *x < stop; *x++ {
				stream = append(stream, ' ')
			}
		case '\x0e': // tmux wraps line-drawing characters in SO and SI.
			stream = append(stream, "\x1b(0"...)
		case '\x0f':
			stream = append(stream, "\x1b(B"...)
		default:
			if w := Width(r); w > 0 && *x+w <= cols {
				*x += w
				if stream = utf8.AppendRune(stream, r); w == 2 {
					stream = utf8.AppendRune(stream, widePad)
				}
			}
		}
	}
	return stream, widths
}

// adaptEscape consumes the sequence that follows an ESC.
func adaptEscape(stream []byte, s string) (out []byte, rest string) {
	switch {
	case strings.HasPrefix(s, "["):
		end := 1
		for end < len(s) && s[end] >= ' ' && s[end] < '@' {
			end++
		}
		if end == len(s) || s[end] < ' ' {
			return stream, s[end:]
		}
		if s[end] == 'm' {
			stream = adaptStyle(stream, s[1:end])
		}
		return stream, s[end+1:]
	case strings.HasPrefix(s, "]"): // A hyperlink. Its terminator, ESC \, is consumed next.
		if end := strings.IndexAny(s, "\a\x1b\n"); end >= 0 {
			return stream, s[end:]
		}
		return stream, ""
	default:
		return stream, strings.TrimPrefix(s, `\`)
	}
}

// adaptStyle emits each attribute of an SGR sequence alone. vt10x has no faint, so faint travels as blink.
func adaptStyle(stream []byte, params string) []byte {
	for parts := strings.Split(params, ";"); len(parts) > 0; {
		code, sub, colons := strings.Cut(parts[0], ":")
		parts = parts[1:]
		switch code {
		case "", "0", "00":
			stream = appendStyle(stream, 0)
		case "2":
			stream = appendStyle(stream, 5)
		case "22":
			stream = appendStyle(stream, 22, 25)
		case "38", "48", "58":
			var spec []string
			if colons {
				spec = strings.Split(sub, ":")
			} else {
				n := 2
				if len(parts) > 0 && parts[0] == "2" {
					n = 4
				}
				n = min(n, len(parts))
				spec, parts = parts[:n], parts[n:]
			}
			if code == "38" {
				stream = appendColour(stream, spec)
			}
		default:
			n, _ := strconv.Atoi(code)
			if n == 1 || n == 3 || n == 7 || n == 23 || n == 27 || n >= 30 && n <= 39 || n >= 90 && n <= 97 {
				stream = appendStyle(stream, n)
			}
		}
	}
	return stream
}

func appendColour(stream []byte, spec []string) []byte {
	fromEnd := func(i int) int {
		n, _ := strconv.ParseUint(spec[len(spec)-i], 10, 8)
		return int(n)
	}
	switch {
	case len(spec) == 2 && spec[0] == "5":
		return appendStyle(stream, 38, 5, fromEnd(1))
	case len(spec) >= 4 && spec[0] == "2":
		r, g, b := fromEnd(3), fromEnd(2), fromEnd(1)
		if r == 0 && g == 0 {
			g = 1 // Or vt10x would store it as palette colour b.
		}
		return appendStyle(stream, 38, 2, r, g, b)
	}
	return stream
}

func appendStyle(stream []byte, codes ...int) []byte {
	stream = append(stream, "\x1b["...)
	for _, n := range codes {
		stream = append(strconv.AppendInt(stream, int64(n), 10), ';')
	}
	stream[len(stream)-1] = 'm'
	return stream
}
