//! The gRPC protocol and its client.
//!
//! [`Client`] is all that a command needs. A worker turns it into a [`Session`] with [`Client::register`].

mod client;
mod error;
mod messages;
pub mod status;
mod submission;
mod token;

pub use self::client::{Address, Client, Connection, ExportStream, Session, WorkerInfo};
pub use self::error::{ClientError, DATABASE_FAULT};
pub use self::messages::{Assignment, Claimed, FilePiece, Held, Lease, Malformed, Offer, StudyKey, Wanted};
pub use self::status::Status;
pub use self::submission::{SubmitOptions, Submitted};
pub use self::token::{BadToken, Fingerprint, Token};
pub use self::wire::{Action, Change, ControlReply, DatasetPlan, Ending, KeptStudy, Member};

/// The code generated from `coppice.proto`.
pub mod wire {
    tonic::include_proto!("coppice.v1");

    /// For gRPC reflection.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
}

/// Goes up only with a change that an older worker or coordinator would get wrong.
pub const PROTOCOL: u32 = 2;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7420";

/// The largest gRPC message, in either direction.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Splits and output files are sent and stored in pieces of this size.
pub const CHUNK_BYTES: usize = 1 << 20;
