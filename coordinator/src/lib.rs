//! The store, the gRPC service and the status endpoint.
