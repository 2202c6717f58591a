//! HTTP to one UniFi controller: TLS, login, envelopes and errors.
