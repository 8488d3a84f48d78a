package wire

// OIDCCallback is the console's path to which the provider sends a person back.
const OIDCCallback = "/sign-in/oidc/callback"

// Provider is the OpenID Connect provider that people may log in with.
type Provider struct {
	Name string `json:"name" doc:"Empty if the server has none."`
}

// OIDCFlow is a login that has begun. The server keeps nothing of it.
type OIDCFlow struct {
	URL      string `json:"url" doc:"Where the person logs in."`
	State    string `json:"state" doc:"What the provider must send back with the code."`
	Verifier string `json:"verifier" doc:"A secret, without which the code is of no use."`
}

// OIDCRequest trades the provider's code for tokens.
type OIDCRequest struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
}
