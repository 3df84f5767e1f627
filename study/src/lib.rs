//! The study file, the hyperparameter tree, planning and metrics: plain values and functions that every other crate
//! shares. Nothing here knows of tokio, SQL, gRPC or the LightGBM library.

pub mod audit;
mod axis;
pub mod card;
mod changes;
pub mod decision;
pub mod design;
pub mod file;
mod frame;
pub mod metrics;
mod notice;
mod objective;
mod own_metric;
pub mod plan;
mod profile;
mod random;
pub mod results;
mod review;
pub mod space;
mod split;
mod study;
pub mod tree;

pub use coppice_learner::{Learner, Loss, Metric, Params, Rows, Task, Tool, Toolset, Value};

pub use self::axis::Axis;
pub use self::design::{Design, NamedConfiguration, Sample};
pub use self::file::StudyFile;
pub use self::frame::{Column, Frame};
pub use self::notice::{Notice, Severity};
pub use self::own_metric::OwnMetric;
pub use self::plan::{Job, Run};
pub use self::profile::{CHARACTERISTICS, ColumnKind, ColumnProfile, MORE_CHARACTERISTICS, Profile};
pub use self::random::Random;
pub use self::results::{RunResults, Scores, StudyRecord};
pub use self::review::UnworkableSetting;
pub use self::space::Space;
pub use self::split::{Part, Queries, Split, SplitError, SplitHash, SplitInfo};
pub use self::study::{Dataset, MAX_RESULTS, STUDY_FORMAT, Skipped, Study, StudyError};
