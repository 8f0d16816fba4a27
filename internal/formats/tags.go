package formats

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const tagSeparators = "|,"

// parseTags reads a cell of tags: a list with separators, or a JSON array as tagsCell may write it.
func parseTags(cell string) (tags []string) {
	if json.Unmarshal([]byte(cell), &tags) != nil {
		return splitAny(cell, tagSeparators)
	}
	return tags
}

// tagsCell joins tags with commas, or writes them as JSON if they would not be read back the same otherwise.
func tagsCell(tags []string) string {
	if joined := strings.Join(tags, ","); slices.Equal(parseTags(joined), tags) {
		return joined
	}
	return jsonCell(tags)
}

// setTags gives a link tags, and notes any that do not fit spec.tags.
func (b *builder) setTags(line int, link *v1.ShortLink, tags []string) {
	if left := placeTags(link, tags); len(left) > 0 {
		b.note(line, "a link may have %d tags of %d characters, so %.80q and any others past that stay in the annotation %s",
			v1.MaxTags, v1.MaxTagLength, left[0], v1.TagsAnnotation)
	}
}

// placeTags puts tags into spec.tags, each once. Those that do not fit go into the annotation, and are returned.
func placeTags(link *v1.ShortLink, tags []string) (left []string) {
	for _, tag := range tags {
		switch {
		case tag == "", slices.Contains(link.Spec.Tags, tag):
		case len(link.Spec.Tags) < v1.MaxTags && utf8.RuneCountInString(tag) <= v1.MaxTagLength:
			link.Spec.Tags = append(link.Spec.Tags, tag)
		default:
			left = append(left, tag)
		}
	}
	if len(left) > 0 {
		metav1.SetMetaDataAnnotation(&link.ObjectMeta, v1.TagsAnnotation, strings.Join(left, ","))
	}
	return left
}

// MoveTagsToSpec gives a link that has its tags only in the annotation the form in which they are imported today.
func MoveTagsToSpec(link *v1.ShortLink) {
	if tags := link.Tags(); len(link.Spec.Tags) == 0 {
		delete(link.Annotations, v1.TagsAnnotation)
		placeTags(link, tags)
	}
}
