package spec

// Var is a merged variable.
type Var struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Secret bool   `json:"secret,omitempty"`
	// Default marks a value that is not kept for a reinstall, such as one that nobody gave and shc did not generate.
	Default bool `json:"default,omitempty"`
}

// SecretVars returns the values of the secret vars by name.
func (s *Stack) SecretVars() map[string]string {
	values := map[string]string{}
	for _, v := range s.Vars {
		if v.Secret {
			values[v.Name] = v.Value
		}
	}
	return values
}

// KeptVars returns the secret vars that a reinstall gets back.
func (s *Stack) KeptVars() map[string]string {
	values := map[string]string{}
	for _, v := range s.Vars {
		if v.Secret && !v.Default {
			values[v.Name] = v.Value
		}
	}
	return values
}

// ShownVars returns every var by name, with the secret ones masked.
func (s *Stack) ShownVars() map[string]string {
	values := map[string]string{}
	for _, v := range s.Vars {
		if values[v.Name] = v.Value; v.Secret {
			values[v.Name] = Masked
		}
	}
	return values
}
