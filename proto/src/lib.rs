//! The gRPC protocol and its client.
