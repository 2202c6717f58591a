//! A simulated UniFi console, served over real HTTPS on loopback.
