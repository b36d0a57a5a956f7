package memo

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const placeholder = "TODO"

// DefaultFields returns the English set.
func DefaultFields() []string {
	return []string{"requirements", "research", "decisions", "attempts", "implementation", "checks", "open items"}
}

// Fields returns a block's fields: custom if it has any, or else the language's built-in set.
func Fields(custom []string, language string) ([]string, error) {
	if len(custom) == 0 {
		switch strings.ToLower(language) {
		case "", "en":
			return DefaultFields(), nil
		case "ja":
			return []string{"要件", "調査", "設計判断", "試行錯誤", "実装", "確認", "残課題"}, nil
		}
		return nil, fmt.Errorf(`memo.language is %q; use "en" or "ja"`, language)
	}
	var fields []string
	for _, name := range custom {
		name = strings.TrimSpace(name)
		if bare(name) == "" || strings.ContainsFunc(name, unicode.IsControl) || strings.ContainsAny(name, colons) {
			return nil, fmt.Errorf("memo.fields has %q; a field is a word or a few, with no colon", name)
		}
		if indexOfField(fields, name) >= 0 {
			return nil, fmt.Errorf("memo.fields has %q twice", name)
		}
		fields = append(fields, name)
	}
	return fields, nil
}

const colons = ":："

// unfilled returns the fields that body leaves out, empty or at TODO.
// A field starts at "name:" or at a heading, and its text may begin on a later line.
func unfilled(body, fields []string) []string {
	filled, todo := make([]bool, len(fields)), make([]bool, len(fields))
	awaited := -1
	for _, line := range body {
		label, value, labelled := strings.Cut(strings.Replace(line, "：", ":", 1), ":")
		if i := indexOfField(fields, label); i >= 0 && (labelled || strings.HasPrefix(line, "#")) {
			awaited, line = i, value
		}
		if text := bare(line); awaited >= 0 && text != "" {
			filled[awaited] = true
			todo[awaited] = todo[awaited] || strings.EqualFold(text, placeholder)
			awaited = -1
		}
	}
	var open []string
	for i, name := range fields {
		if !filled[i] || todo[i] {
			open = append(open, name)
		}
	}
	return open
}

func indexOfField(fields []string, label string) int {
	label = bare(label)
	return slices.IndexFunc(fields, func(name string) bool { return strings.EqualFold(bare(name), label) })
}

// bare strips the bullets, emphasis and punctuation around a text.
func bare(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsPunct(r) || strings.ContainsRune("`+<>~", r)
	})
}
