//! The list of a study's files, and the link that leads back from its report.

use std::collections::BTreeMap;

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{frame, masthead};
use crate::access::Caller;
use crate::outputs::Listing;

fn card_address(study: i64) -> String {
    format!("/#study-{study}")
}

pub fn files(study: i64, listing: &Listing, reader: &Caller) -> Markup {
    let mut folders: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in &listing.paths {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        folders.entry(folder).or_default().push(name);
    }
    let link = |folder: &str, name: &str| {
        let path = format!("{folder}{name}");
        let parts = path.split('/').map(|part| utf8_percent_encode(part, UNSAFE_IN_PATH).to_string());
        format!("/studies/{study}/{}", Vec::from_iter(parts).join("/"))
    };
    let body = html! {
        (masthead(reader))
        main {
            section.card {
                .heading { h2 { "The files of " (listing.study) } a.back href=(card_address(study)) { "Back to the study" } }
                @if listing.is_partial { p.notice { "The study has not finished. These are made from its results so far." } }
                @if let Some(cause) = &listing.analysis_error { p.notice.bad { strong { "The analysis failed: " } (cause) } }
                @for (folder, names) in &folders {
                    @if !folder.is_empty() { h3 { (folder) } }
                    ul.files { @for name in names { li { a href=(link(folder, name)) { (name) } } } }
                }
                p { "To fetch them all: " code { (reader.address.command_on("export --out results", &listing.study)) } }
            }
        }
    };
    frame(&format!("The files of {} · Coppice", listing.study), body)
}

const UNSAFE_IN_PATH: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// It follows a report's own markup, where a browser takes it for the end of the body. The stored file has no such
/// link, since it is read away from any coordinator.
pub fn way_back(study: i64) -> Markup {
    html! {
        style {
            "#coppice-back { position: fixed; right: 12px; bottom: 12px; z-index: 9; padding: 5px 14px; "
            "border-radius: 1em; background: #24693c; color: #fff; font: 600 14px system-ui, sans-serif; "
            "text-decoration: none } @media print { #coppice-back { display: none } }"
        }
        a #coppice-back href=(card_address(study)) { "← Back to the study" }
    }
}
