mod arff;
mod awkward;
mod delimited;
mod formats;
mod kinds;
mod losses;
mod openml;
mod predicting;
mod properties;
mod server;
#[allow(dead_code, reason = "the tests of `read` and `prepare` each use a part of it")]
#[path = "../../../prepare/tests/prepare/support.rs"]
mod support;
