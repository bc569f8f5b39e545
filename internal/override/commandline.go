package override

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// A word of a command line means nothing alone: the 3 of "--workers 3" is not that of "--retries 3".
// So the words that one entry adds side by side are a phrase, which is added unless all of it is there
// in that order. The docs call it a run.

// isOnCommandLine reports whether the path ends at an item of args, command, or a custom kind's list
// with a name such as extraArgs.
func (op *operation) isOnCommandLine() bool {
	if len(op.path) < 2 {
		return false
	}
	list := op.path[len(op.path)-2].key
	return list == "args" || list == "command" || strings.HasSuffix(list, "Args") || strings.HasSuffix(list, "Command")
}

func (op *operation) end() token { return op.path[len(op.path)-1] }

// insertsWord reports whether the operation adds a scalar to a list, at its end or at a position.
func (op *operation) insertsWord() bool {
	pick := op.end().pick
	return op.value.IsScalar() && (op.verb == add && pick == byPosition || (op.verb == add || op.verb == replace) && pick == theEnd)
}

// phrase holds the positions in the entry of the operations whose words go side by side.
type phrase []int

func (p phrase) last() int { return p[len(p)-1] }

// phrases returns what the entry adds to the list that the operation has reached. All appends are one
// phrase, and so are inserts at positions that follow each other.
func (r *run) phrases() []phrase {
	var phrases []phrase
	for i := range r.ops {
		op := &r.ops[i]
		if r.session.Room -= 1 + len(phrases); !op.insertsWord() || !r.reachesSameList(op) {
			continue
		}
		at := slices.IndexFunc(phrases, func(p phrase) bool {
			before, next := r.ops[p.last()].end(), op.end()
			return before.pick == next.pick && (next.pick == theEnd || next.index == before.index+1)
		})
		if at < 0 {
			phrases = append(phrases, phrase{i})
		} else {
			phrases[at] = append(phrases[at], i)
		}
	}
	return phrases
}

// reachesSameList reports whether another path leads to the list that this operation has reached.
// It may pick the items on the way by other means, as * and [name=app] do.
func (r *run) reachesSameList(other *operation) bool {
	if len(other.path) != len(r.op.path) {
		return false
	}
	picked := r.picked
	for step, t := range other.path[:len(other.path)-1] {
		if len(picked) == 0 || picked[0].step != step {
			if t.key != r.op.path[step].key {
				return false
			}
			continue
		}
		p := picked[0]
		if t.pick == notAnItem || t.pick == theEnd || !t.picks(p.index, p.item, p.list.Item()) || r.skips(t, p.item, p.list) {
			return false
		}
		picked = picked[1:]
	}
	return true
}

// inForce returns the operations of a phrase whose where holds.
func (r *run) inForce(p phrase) phrase {
	return slices.DeleteFunc(slices.Clone(p), func(i int) bool { return !r.holdsFor(&r.ops[i]) })
}

// wordsOf returns a phrase's values, less those that are computed and come out empty.
func (r *run) wordsOf(p phrase) []*jsontree.Node {
	var words []*jsontree.Node
	for _, i := range p {
		if word := r.valueOf(&r.ops[i]); word != nil {
			words = append(words, word)
		}
	}
	return words
}

// insertWords adds a whole phrase when the last of its operations in force runs, and does nothing for the others.
func (r *run) insertWords(list *jsontree.Node, shape kube.Shape) (*jsontree.Node, error) {
	phrases := r.phrases()
	mine := slices.IndexFunc(phrases, func(p phrase) bool { return slices.Contains(p, r.index) })
	isStillToCome := func(i int) bool { return i > r.index && r.holdsFor(&r.ops[i]) }
	if mine < 0 || slices.ContainsFunc(phrases[mine], isStillToCome) {
		return list, nil
	}
	first, words := &r.ops[phrases[mine][0]], r.wordsOf(r.inForce(phrases[mine]))
	if r.find(list.Items(), words, shape) >= 0 || r.session.Room < 0 {
		return list, nil
	}
	at := list.Len()
	if first.end().pick == byPosition {
		at = first.end().index
	}
	if at > list.Len() {
		return nil, missingPosition(list, at)
	}
	if len(words) > 1 {
		// An origin that nothing else shares lets removeWords tell these words from the list's others.
		origin := *first.origin
		for i, word := range words {
			words[i] = word.WithOrigin(&origin)
		}
	}
	return r.credit(list, list.WithItems(slices.Insert(slices.Clone(list.Items()), at, words...))), nil
}

// find returns where the words stand side by side among the items, or -1. No words stand anywhere.
func (r *run) find(items, words []*jsontree.Node, list kube.Shape) int {
	itemShape := list.Item()
	same := func(a, b *jsontree.Node) bool {
		r.session.Room--
		return itemShape.Same(a, b)
	}
	for at := 0; at+len(words) <= len(items) && r.session.Room >= 0; at++ {
		if slices.EqualFunc(items[at:at+len(words)], words, same) {
			return at
		}
	}
	return -1
}

// removeWords removes the items that t picks. A phrase that has lost a word is no longer there, and
// would be added again on every pass, so two cases take more care.
func (r *run) removeWords(list *jsontree.Node, shape kube.Shape, t token) *jsontree.Node {
	// The entry goes on to add a phrase that is there already, which then stays whole.
	spared := map[int]bool{}
	for _, p := range r.phrases() {
		if len(p) == 1 || p.last() < r.index {
			continue
		}
		words := r.wordsOf(r.inForce(p))
		if at := r.find(list.Items(), words, shape); at >= 0 {
			for i := range words {
				spared[at+i] = true
			}
		}
	}
	var shortened []*jsontree.Origin
	edited := list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if spared[i] || !t.picks(i, item, shape.Item()) || !r.holdsForWord(i, item, shape) {
			return item
		}
		if item.Provenance() == jsontree.FromOverride && item.Origin() != list.Origin() {
			shortened = append(shortened, item.Origin())
		}
		return nil
	})

	// An earlier override added the phrase, and the rest of it goes too if the list has that already.
	for _, origin := range shortened {
		var rest, others []*jsontree.Node
		for _, item := range edited.Items() {
			if item.Origin() == origin {
				rest = append(rest, item)
			} else {
				others = append(others, item)
			}
		}
		if r.session.Room -= edited.Len(); r.session.Room < 0 {
			break
		}
		if len(rest) > 0 && r.find(others, rest, shape) >= 0 {
			edited = edited.WithItems(others)
		}
	}
	return edited
}
