package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/schema/record"
)

// The markers and JSON tags do not always say what the API server's validation does. These two tables
// correct them for the types that occur in a list's items, where a missing field costs a template the item.

// notRequired holds the fields that are marked as required, and whose zero value is valid.
var notRequired = map[string]string{
	"apiextensions/v1.CustomResourceDefinitionVersion": "served storage",

	"core/v1.HTTPHeader":              "value",
	"core/v1.ISCSIVolumeSource":       "lun",
	"core/v1.PreferredSchedulingTerm": "preference",
	"core/v1.ScaleIOVolumeSource":     "secretRef",
	"core/v1.SleepAction":             "seconds",
	"core/v1.Sysctl":                  "value",
	"resource/v1.Counter":             "value",
	"resource/v1.DeviceCapacity":      "value",
	"resource/v1beta1.Counter":        "value",
	"resource/v1beta1.DeviceCapacity": "value",
	"resource/v1beta2.Counter":        "value",
	"resource/v1beta2.DeviceCapacity": "value",
	"storage/v1.TokenRequest":         "audience",
}

// alsoRequired holds the fields that are marked as optional, and without which validation fails.
var alsoRequired = map[string]string{
	"core/v1.ConfigMapEnvSource":          "name",
	"core/v1.ConfigMapKeySelector":        "name",
	"core/v1.ConfigMapProjection":         "name",
	"core/v1.ConfigMapVolumeSource":       "name",
	"core/v1.ContainerRestartRule":        "exitCodes",
	"core/v1.EphemeralVolumeSource":       "volumeClaimTemplate",
	"core/v1.PersistentVolumeClaim":       "spec",
	"core/v1.PersistentVolumeClaimSpec":   "accessModes resources",
	"core/v1.PodDNSConfigOption":          "name",
	"core/v1.SecretEnvSource":             "name",
	"core/v1.SecretKeySelector":           "name",
	"core/v1.SecretProjection":            "name",
	"core/v1.SecretVolumeSource":          "secretName",
	"core/v1.VolumeResourceRequirements":  "requests",
	"networking/v1.IngressServiceBackend": "port",
}

// correctRequired applies the tables to one type. It fails on a row that the markers have overtaken.
func correctRequired(name string, r *record.Type) error {
	for field := range strings.FieldsSeq(notRequired[name]) {
		at := slices.Index(r.Required, field)
		if at < 0 {
			return fmt.Errorf("%s does not require %s: delete it from notRequired", name, field)
		}
		r.Required = slices.Delete(r.Required, at, at+1)
	}
	for field := range strings.FieldsSeq(alsoRequired[name]) {
		if r.Fields[field] == nil || slices.Contains(r.Required, field) {
			return fmt.Errorf("%s has no optional field %s: delete it from alsoRequired", name, field)
		}
		r.Required = append(r.Required, field)
	}
	return nil
}
