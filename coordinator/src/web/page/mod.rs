//! The pages. They are rendered here, where every text is escaped; their script only fetches them again, and sends
//! what the reader asks for.

mod files;
mod study;
mod workers;

use coppice_proto::lab::{Condition, LabStatus};
use coppice_proto::status::StudyState;
use maud::{DOCTYPE, Markup, html};

pub use self::files::{files, way_back};
use crate::access::{Caller, Person};

/// Who is looking at a page.
pub struct Reader<'a> {
    pub caller: &'a Caller,
    /// False on a coordinator that asks for no token.
    pub is_signed_in: bool,
}

fn frame(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="/assets/page.css";
                script src="/assets/session.js" defer {}
            }
            body { (body) }
        }
    }
}

fn masthead(reader: &Reader) -> Markup {
    html! {
        header {
            h1 { a href="/" { "Coppice" } }
            nav {
                a href="/status" { "JSON" }
                a href="/metrics" { "Metrics" }
                @if reader.is_signed_in {
                    form #sign-out method="post" action="/logout" {
                        span.quiet {
                            @match &reader.caller.pass.person {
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
}

/// `next` is the address to go on to.
pub fn login(next: &str, refused: bool) -> Markup {
    let body = html! {
        main.login {
            h1 { "Coppice" }
            form #sign-in .card method="post" action="/login" {
                input type="hidden" name="next" value=(next);
                label for="token" { "This coordinator needs a token." }
                input #token type="password" name="token" autocomplete="current-password" required autofocus;
                p #refusal .notice.bad role="alert" hidden[!refused] { "That is not a token of this coordinator." }
                button { "Sign in" }
            }
            h2 { "Where is my token?" }
            ul {
                li { "A member gets theirs from the admin, who makes it with " code { "coppice token add" } "." }
                li {
                    "The admin's is in the file " code { "coppice.token" } ", in the folder where " code { "coppice serve" }
                    " runs, unless that was given " code { "COPPICE_TOKEN" } " or " code { "--token-file" } "."
                }
                li {
                    code { "coppice run" } " keeps its own in " code { ".scratch/token" } ", inside its output folder."
                }
                li { "A worker's token lets you watch, but not steer." }
            }
        }
    };
    frame("Sign in · Coppice", body)
}

pub fn live(status: &LabStatus, reader: &Reader) -> Markup {
    let moving =
        status.studies.iter().find(|study| matches!(study.condition(), Condition::Running | Condition::Waiting));
    let title = moving.map_or("Coppice".to_owned(), |study| format!("{}% {} · Coppice", study.percent(), study.name));
    let mut studies: Vec<_> = status.studies.iter().rev().collect();
    // Pausing or cancelling a study must not move its buttons from under the pointer.
    studies.sort_by_key(|study| study.state == StudyState::Finished);
    let address = &reader.caller.address;
    let body = html! {
        (masthead(reader))
        #banners {
            p #offline .notice.bad role="alert" hidden {}
            p #refused .notice.bad role="alert" hidden {}
            p #held .notice role="status" hidden {}
        }
        main {
            (workers::summary(status))
            @if let Some(cause) = &status.database_error {
                p #database .notice.bad role="alert" { strong { "The database cannot be written: " } (cause) }
            }
            @for one in studies { (study::card(one, reader)) }
            @if status.studies.is_empty() {
                p.card { "No study yet. Send one with " code { (address.command("submit study.toml")) } }
            }
            (workers::card(&status.workers, address))
        }
        @if reader.is_signed_in {
            footer.quiet {
                "The commands on this page read your token from " code { "COPPICE_TOKEN" } "."
                @if address.0.starts_with("https:") {
                    " For a private authority, they read its certificate from the file in " code { "COPPICE_TLS_CA" } "."
                }
            }
        }
        script src="/assets/page.js" defer {}
    };
    frame(&title, body)
}

/// Text in which backticks mark commands.
fn with_code(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}
