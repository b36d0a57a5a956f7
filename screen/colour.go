package screen

import "github.com/hinshun/vt10x"

// Colour is a palette index up to 255, 0xRRGGBB above that, or DefaultColour.
type Colour uint32

// DefaultColour is the terminal's own text colour.
const DefaultColour = Colour(vt10x.DefaultFG)

// Grey reports whether c is a neutral shade well away from both black and white, as hints are drawn.
func (c Colour) Grey() bool {
	var r, g, b int
	switch n := int(c); {
	case c >= DefaultColour:
		return false
	case n < 16:
		return n == 7 || n == 8
	case n < 232:
		levels := [...]int{0, 95, 135, 175, 215, 255}
		r, g, b = levels[(n-16)/36], levels[(n-16)/6%6], levels[(n-16)%6]
	case n < 256:
		r = 8 + 10*(n-232)
		g, b = r, r
	default:
		r, g, b = n>>16, n>>8&0xff, n&0xff
	}
	low, high := min(r, g, b), max(r, g, b)
	return high-low <= 24 && low >= 60 && high <= 200
}
