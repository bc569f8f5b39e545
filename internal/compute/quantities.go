package compute

import (
	"errors"
	"slices"

	"gopkg.in/inf.v0"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/undercoat-dev/undercoat/internal/kube"
)

func parseQuantities(texts ...string) ([]resource.Quantity, error) {
	quantities := make([]resource.Quantity, len(texts))
	for i, text := range texts {
		var ok bool
		if quantities[i], ok = kube.ParseQuantity(text); !ok {
			return nil, errors.New("an argument is no quantity: give one such as 250m or 1Gi")
		}
	}
	return quantities, nil
}

// withQuantities gives an empty result for a missing argument, which leaves the field out.
func withQuantities(texts []string, combine func([]resource.Quantity) resource.Quantity) (string, error) {
	if slices.Contains(texts, "") {
		return "", nil
	}
	quantities, err := parseQuantities(texts...)
	if err != nil {
		return "", err
	}
	result := combine(quantities)
	return result.String(), nil
}

func quantityAdd(first string, others ...string) (string, error) {
	return withQuantities(append([]string{first}, others...), func(all []resource.Quantity) resource.Quantity {
		for _, other := range all[1:] {
			all[0].Add(other)
		}
		return all[0]
	})
}

func quantitySub(a, b string) (string, error) {
	return withQuantities([]string{a, b}, func(all []resource.Quantity) resource.Quantity {
		all[0].Sub(all[1])
		return all[0]
	})
}

// quantityMul takes its arguments in either order. It rounds up to a whole byte for a binary
// quantity or a large one, and to a thousandth otherwise.
func quantityMul(a, b string) (string, error) {
	return withQuantities([]string{a, b}, func(all []resource.Quantity) resource.Quantity {
		product := new(inf.Dec).Mul(all[0].AsDec(), all[1].AsDec())
		format, decimals := resource.DecimalSI, inf.Scale(3)
		if all[0].Format == resource.BinarySI || all[1].Format == resource.BinarySI {
			format, decimals = resource.BinarySI, 0
		} else if product.Cmp(inf.NewDec(1_000_000, 0)) >= 0 {
			decimals = 0
		}
		return *resource.NewDecimalQuantity(*product.Round(product, decimals, inf.RoundCeil), format)
	})
}

func quantityExtreme(sign int, first string, others []string) (string, error) {
	present := slices.DeleteFunc(append([]string{first}, others...), func(text string) bool { return text == "" })
	if len(present) == 0 {
		return "", nil
	}
	return withQuantities(present, func(all []resource.Quantity) resource.Quantity {
		return slices.MaxFunc(all, func(a, b resource.Quantity) int { return sign * a.Cmp(b) })
	})
}

// quantityCompare gives -1, 0 or 1, and takes a missing quantity for 0.
func quantityCompare(a, b string) (int, error) {
	texts := []string{a, b}
	for i := range texts {
		if texts[i] == "" {
			texts[i] = "0"
		}
	}
	quantities, err := parseQuantities(texts...)
	if err != nil {
		return 0, err
	}
	return quantities[0].Cmp(quantities[1]), nil
}
