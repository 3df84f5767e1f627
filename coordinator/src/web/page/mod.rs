//! The pages. They are rendered here, where every text is escaped; their script only fetches them again, and sends
//! what the reader asks for.

mod files;
mod study;
mod workers;

use coppice_proto::status::{Condition, Status, StudyState};
use maud::{Markup, html};

pub use self::files::{files, way_back};
use crate::access::{Caller, Person};
use crate::html::frame;

fn masthead(reader: &Caller) -> Markup {
    html! {
        header {
            h1 { a href="/" { "Coppice" } }
            nav {
                a href="/status" { "JSON" }
                a href="/metrics" { "Metrics" }
                form #sign-out method="post" action="/logout" {
                    span.quiet {
                        @match &reader.pass.person {
                            Some(Person::Admin) => "Admin",
                            Some(Person::Member(name)) => (name),
                            None => "Watching only",
                        }
                    }
                    " " button { "Sign out" }
                }
            }
        }
    }
}

pub fn waiting(cause: &str) -> Markup {
    let body = html! {
        header { h1 { "Coppice" } }
        main.card #waiting {
            h2 { "Waiting for the database" }
            p { "Nothing that is recorded is lost. This page comes back by itself." }
            p.notice.bad { (cause) }
        }
        script src="/assets/waiting.js" defer {}
    };
    frame("Waiting · Coppice", body)
}

pub fn live(status: &Status, reader: &Caller) -> Markup {
    let moving =
        status.studies.iter().find(|study| matches!(study.condition(), Condition::Running | Condition::Waiting));
    let title = moving.map_or("Coppice".to_owned(), |study| format!("{}% {} · Coppice", study.percent(), study.name));
    let mut studies: Vec<_> = status.studies.iter().rev().collect();
    // This is the order in which a page opens. Its script then keeps each card where it is.
    studies.sort_by_key(|study| study.state == StudyState::Finished);
    let address = &reader.address;
    let body = html! {
        (masthead(reader))
        #banners {
            p #offline .notice.bad role="alert" hidden {}
            p #refused .notice.bad role="alert" hidden {}
            p #answer .notice.good role="status" hidden {}
            p #held .notice role="status" hidden {}
        }
        dialog #confirm .card aria-labelledby="question" {
            form method="dialog" {
                p #question {}
                p.quiet { "Its running jobs stop. Its results are kept, and Resume goes on with it." }
                .buttons { button value="keep" autofocus { "Leave it" } button value="cancel" { "Cancel the study" } }
            }
        }
        main {
            (workers::summary(status))
            @if let Some(trouble) = &status.database_error {
                p #database .notice.bad role="alert" { "The coordinator is waiting, because " (trouble) }
            }
            #studies { @for one in studies { (study::card(one, reader)) } }
            @if status.studies.is_empty() {
                p.card { "No study yet. Send one with " code { (address.command("submit study.toml")) } }
            }
            (workers::card(&status.workers, address))
        }
        footer.quiet {
            "The commands on this page read your token from " code { "COPPICE_TOKEN" } "."
            @if address.0.starts_with("https:") {
                " For a private authority, they read its certificate from the file in " code { "COPPICE_TLS_CA" } "."
            }
        }
        script src="/assets/steady.js" defer {}
        script src="/assets/page.js" defer {}
    };
    frame(&title, body)
}

/// Text in which backticks mark commands.
fn with_code(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}
