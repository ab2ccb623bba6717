package remote

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"regexp"
)

const (
	// errorCodeHeader carries S3's name for an error.
	errorCodeHeader = "X-Amz-Error-Code"
	// maxErrorBytes of a refusal are searched for its code, which comes first.
	maxErrorBytes = 4 << 10
)

// errorCodeForm keeps anything else that a server says out of messages, as it may quote a signature.
var errorCodeForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._]{0,63}$`)

// noteErrorCode copies the code from the body of a 403 to its header. A bucket explains itself in the
// same way when it is reached by an https URL.
func noteErrorCode(response *http.Response) error {
	if response.StatusCode != http.StatusForbidden || response.Header.Get(errorCodeHeader) != "" {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	if err != nil {
		return fmt.Errorf("the connection was cut: %w", err)
	}
	var explanation struct {
		XMLName xml.Name `xml:"Error"`
		Code    string
	}
	// A web page has no code, and a long explanation fails only after its code has been read.
	_ = xml.NewDecoder(bytes.NewReader(body)).Decode(&explanation)
	if errorCodeForm.MatchString(explanation.Code) {
		response.Header.Set(errorCodeHeader, explanation.Code)
	}
	return nil
}

// denial explains a 403. The status includes the code, if there is one.
func denial(status, code string) error {
	switch code {
	case "InvalidObjectState":
		return fmt.Errorf("access denied (%s); the object is archived, and must be restored first", status)
	case "RequestTimeTooSkewed":
		return fmt.Errorf("access denied (%s); set this machine's clock", status)
	}
	err := fmt.Errorf("access denied (%s); check the credentials, or whether a signed URL has expired", status)
	if code == "" || code == "AccessDenied" {
		return ambiguousDenial{err}
	}
	return err
}

// ambiguousDenial is a 403 that may stand for a 404.
type ambiguousDenial struct{ error }
