package kind

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const currentContext = "current-context"

// lists are the keys of a kubeconfig under which kind adds an entry.
var lists = []string{"clusters", "contexts", "users"}

// withoutEntries returns a kubeconfig without the entries of some names, or nil if it has none.
// Comments and the order stay.
//
// YAML has many ways to say the same thing. So the result is read back as kubectl would read it.
// It is refused unless it differs from the original by exactly those entries.
func withoutEntries(data []byte, names []string) ([]byte, error) {
	data = text.Decode(data)
	want, changed, err := readAsKubectl(data, names)
	if err != nil || !changed {
		return nil, err
	}
	edited, err := editDocuments(data, names)
	if err != nil {
		return nil, err
	}
	got, _, err := readAsKubectl(edited, nil)
	if err != nil || !reflect.DeepEqual(got, want) {
		return nil, errors.New("its YAML is written in a way that cannot be edited safely")
	}
	return edited, nil
}

// readAsKubectl returns each top-level value of a kubeconfig as JSON, without the entries of some names.
func readAsKubectl(data []byte, names []string) (values map[string]json.RawMessage, changed bool, err error) {
	asJSON, err := kubeyaml.YAMLToJSON(data)
	if err != nil {
		return nil, false, err
	}
	if err := json.Unmarshal(asJSON, &values); err != nil {
		return nil, false, err
	}
	for _, list := range lists {
		var entries []json.RawMessage
		if json.Unmarshal(values[list], &entries) != nil {
			continue // it is missing, or kubectl cannot use it either
		}
		kept := slices.DeleteFunc(slices.Clone(entries), func(entry json.RawMessage) bool {
			var named struct{ Name string }
			return json.Unmarshal(entry, &named) == nil && slices.Contains(names, named.Name)
		})
		changed = changed || len(kept) < len(entries)
		values[list], _ = json.Marshal(kept) // it was JSON before
	}
	var current string
	if json.Unmarshal(values[currentContext], &current) == nil && slices.Contains(names, current) {
		values[currentContext] = json.RawMessage(`""`)
		changed = true
	}
	return values, changed, nil
}

// editDocuments edits the first YAML document, which is the one that kubectl reads, and keeps any others.
func editDocuments(data []byte, names []string) ([]byte, error) {
	var edited bytes.Buffer
	encoder := yaml.NewEncoder(&edited)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent() // as kubectl writes it
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for first := true; ; first = false {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			err = encoder.Close()
			return edited.Bytes(), err
		}
		if err != nil {
			return nil, err
		}
		if first {
			removeEntries(document.Content[0], names)
		}
		repairAnchors(&document, map[*yaml.Node]bool{})
		if err := encoder.Encode(&document); err != nil {
			return nil, err
		}
	}
}

func removeEntries(root *yaml.Node, names []string) {
	for i := 0; i+1 < len(root.Content); i += 2 {
		key := root.Content[i].Value
		value := root.Content[i+1]
		switch {
		case slices.Contains(lists, key):
			value.Content = slices.DeleteFunc(value.Content, func(entry *yaml.Node) bool {
				var named struct{ Name string }
				return entry.Decode(&named) == nil && slices.Contains(names, named.Name)
			})
		case key == currentContext && slices.Contains(names, resolve(value).Value):
			empty := yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, LineComment: value.LineComment}
			root.Content[i+1] = &empty
		}
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// repairAnchors moves an anchor whose entry has been removed to the place of its first alias.
// written has the nodes that come earlier in the document.
func repairAnchors(node *yaml.Node, written map[*yaml.Node]bool) {
	written[node] = true
	for i, child := range node.Content {
		switch {
		case child.Kind == yaml.AliasNode && !written[child.Alias]:
			child = child.Alias
		case written[child]:
			// It is part of an anchor that has moved, and has moved to an even earlier place itself.
			child = &yaml.Node{Kind: yaml.AliasNode, Value: child.Anchor, Alias: child}
		case child.Tag == "!!merge":
			child.Tag = "" // or the encoder would spell it out
		}
		node.Content[i] = child
		repairAnchors(child, written)
	}
}
