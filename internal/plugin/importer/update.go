package importer

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/formats"
)

// planUpdate turns a change into an update of an existing link. Labels and annotations that the row does not
// mention are kept.
func (o *options) planUpdate(change *linkChange, stored *v1.ShortLink) {
	row, current := change.Link.DeepCopy(), stored.DeepCopy()
	formats.MoveTagsToSpec(row)
	formats.MoveTagsToSpec(current)
	updated := current.DeepCopy()
	updated.Spec = row.Spec
	if len(row.Spec.Tags) > 0 || change.HasColumn("tags") {
		delete(updated.Annotations, v1.TagsAnnotation)
	} else {
		updated.Spec.Tags = current.Spec.Tags
	}
	updated.Labels = labels.Merge(updated.Labels, row.Labels)
	updated.Annotations = labels.Merge(updated.Annotations, row.Annotations)
	if o.merge {
		o.keepAbsentFields(&updated.Spec, &current.Spec, change)
	}
	notes, err := preserveCodes(&updated.Spec, &current.Spec, o.matching(updated))
	if current.Spec.Disabled && !updated.Spec.Disabled && !change.Enabled {
		updated.Spec.Disabled = true
		notes = append(notes, "stays disabled: to enable it, write false in a column named disabled")
	}
	changed, reset := compareSpecs(current, updated)
	if len(reset) > 0 {
		notes = append(notes, "loses the fields that the row has no value for: "+strings.Join(reset, ", "))
	}

	change.Link, change.notes = *updated, notes
	switch key := client.ObjectKeyFromObject(current); {
	case err != nil:
		change.refusal = fmt.Errorf("link %s %w", key, err)
	case equality.Semantic.DeepEqual(formats.CleanLink(updated), formats.CleanLink(current)):
		change.outcome = "unchanged"
	case o.overwrite || o.merge:
		change.outcome = "configured"
	default:
		if len(changed) == 0 {
			changed = []string{"its labels or annotations"}
		}
		change.refusal = fmt.Errorf("link %s exists, and differs from this row in %s: give --merge to change only the fields that the file has, or --overwrite to replace it",
			key, strings.Join(changed, ", "))
	}
}

// keepAbsentFields copies into a row's spec each field of the current spec that the file has neither a value
// nor a column for.
func (o *options) keepAbsentFields(spec, current *v1.ShortLinkSpec, change *linkChange) {
	currentFields := specFields(current)
	for name, field := range specFields(spec) {
		if field.IsZero() && !change.HasColumn(name) && name != "target" && name != "targetRef" && (name != "disabled" || !change.Enabled) {
			field.Set(currentFields[name])
		}
	}
	if spec.Domain == v1.DefaultDomain && o.readOptions.Domain == "" && !change.HasColumn("domain") {
		spec.Domain = current.Domain
	}
	if change.foundByCode {
		spec.Code = current.Code // The row's code may be an alias, or a generated code.
	}
}

// compareSpecs returns the names of the fields that differ, and of those among them that lose their value.
func compareSpecs(before, after *v1.ShortLink) (changed, reset []string) {
	old, next := specFields(&formats.CleanLink(before).Spec), specFields(&formats.CleanLink(after).Spec)
	for name, field := range next {
		if !equality.Semantic.DeepEqual(field.Interface(), old[name].Interface()) {
			// Only the row's own false enables a link, which is no reset.
			if changed = append(changed, name); field.IsZero() && name != "disabled" {
				reset = append(reset, name)
			}
		}
	}
	slices.Sort(changed)
	slices.Sort(reset)
	return changed, reset
}

// specFields returns a spec's fields by their names in a manifest, so that a new field needs no change here.
func specFields(spec *v1.ShortLinkSpec) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(spec).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = value
	}
	return fields
}
