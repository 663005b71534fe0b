// Package policy evaluates a MutatingAdmissionPolicy outside the API server.
//
// It uses the API server's own compiler and patcher, so a policy gives the same result in both places.
// It knows nothing about what the policy does.
package policy

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"sigs.k8s.io/yaml"
)

var (
	podKind     = corev1.SchemeGroupVersion.WithKind("Pod")
	podResource = corev1.SchemeGroupVersion.WithResource("pods")
)

// Policy is a compiled policy. It is safe for concurrent use.
type Policy struct {
	compiler *plugincel.CompositedCompiler
	matcher  matchconditions.Matcher
	patchers []patch.Patcher
	scheme   admission.ObjectInterfaces
}

// Compile compiles a MutatingAdmissionPolicy of version v1, given in YAML.
// The policy may use match conditions, variables and JSON patches.
// Its match constraints are left to the caller.
func Compile(manifest []byte) (*Policy, error) {
	var source admissionv1.MutatingAdmissionPolicy
	if err := yaml.UnmarshalStrict(manifest, &source); err != nil {
		return nil, err
	}
	if len(source.Spec.Mutations) == 0 {
		return nil, errors.New("the policy has no mutations")
	}
	// The policy must also load on Kubernetes 1.34, the first with its API. That takes the CEL functions of 1.33.
	functions := environment.MustBaseEnvSet(version.MajorMinor(1, 33))
	compiler, err := plugincel.NewCompositedCompiler(functions)
	if err != nil {
		return nil, err
	}
	p := &Policy{
		compiler: compiler,
		scheme:   admission.NewObjectInterfacesFromScheme(runtime.NewScheme()),
	}
	err = errors.Join(
		p.compileVariables(source.Spec.Variables),
		p.compileConditions(source.Spec.MatchConditions),
		p.compileMutations(source.Spec.Mutations),
	)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Policy) compileVariables(variables []admissionv1.Variable) error {
	for _, v := range variables {
		result := p.compiler.CompileAndStoreVariable(
			variable{v},
			plugincel.OptionalVariableDeclarations{},
			environment.NewExpressions,
		)
		if result.Error != nil {
			return fmt.Errorf("variable %s: %w", v.Name, result.Error)
		}
	}
	return nil
}

func (p *Policy) compileConditions(conditions []admissionv1.MatchCondition) error {
	var expressions []plugincel.ExpressionAccessor
	for _, condition := range conditions {
		expressions = append(expressions, new(matchconditions.MatchCondition(condition)))
	}
	compiled := p.compiler.CompileCondition(
		expressions,
		plugincel.OptionalVariableDeclarations{},
		environment.NewExpressions,
	)
	// With Ignore, the matcher would hide an error from our caller.
	fail := admissionv1.Fail
	p.matcher = matchconditions.NewMatcher(compiled, &fail, "policy", "admit", "webhook")
	return errors.Join(compiled.CompilationErrors()...)
}

func (p *Policy) compileMutations(mutations []admissionv1.Mutation) error {
	for _, mutation := range mutations {
		if mutation.JSONPatch == nil {
			return fmt.Errorf("the patch type %s is not supported", mutation.PatchType)
		}
		compiled := p.compiler.CompileMutatingEvaluator(
			&patch.JSONPatchCondition{Expression: mutation.JSONPatch.Expression},
			plugincel.OptionalVariableDeclarations{HasPatchTypes: true},
			environment.NewExpressions,
		)
		if err := errors.Join(compiled.CompilationErrors()...); err != nil {
			return err
		}
		p.patchers = append(p.patchers, patch.NewJSONPatcher(compiled))
	}
	return nil
}

// Apply returns a new pod as the policy leaves it. It does not change its argument.
// If a mutation fails, the pod that comes with the error has the earlier ones, as it would in the API server.
// The pod is unstructured, so that it keeps the fields of a later Kubernetes.
func (p *Policy) Apply(ctx context.Context, pod *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx = p.compiler.CreateContext(ctx)
	match := p.matcher.Match(ctx, creationOf(pod), nil, nil)
	if match.Error != nil {
		return pod, match.Error
	}
	if !match.Matches {
		return pod, nil
	}
	for _, patcher := range p.patchers {
		request := patch.Request{
			MatchedResource:     podResource,
			VersionedAttributes: creationOf(pod),
			ObjectInterfaces:    p.scheme,
		}
		patched, err := patcher.Patch(ctx, request, celconfig.RuntimeCELCostBudget)
		if err != nil {
			return pod, err
		}
		pod = patched.(*unstructured.Unstructured)
	}
	return pod, nil
}

// creationOf describes the request that creates a pod.
func creationOf(pod *unstructured.Unstructured) *admission.VersionedAttributes {
	attributes := admission.NewAttributesRecord(
		pod, nil, podKind, pod.GetNamespace(), pod.GetName(), podResource, "", admission.Create, nil, false, nil)
	return &admission.VersionedAttributes{
		Attributes:      attributes,
		VersionedObject: admission.NewLazyObject(pod),
		VersionedKind:   podKind,
	}
}

// variable is a policy's variable, in the form that the compiler takes.
type variable struct {
	admissionv1.Variable
}

func (v variable) GetName() string {
	return v.Name
}

func (v variable) GetExpression() string {
	return v.Expression
}

func (v variable) ReturnTypes() []*cel.Type {
	return []*cel.Type{cel.AnyType, cel.DynType}
}
