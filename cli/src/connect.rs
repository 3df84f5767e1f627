//! The flags with which a client finds its coordinator.
